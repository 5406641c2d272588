complete -c mlirchains -l limit -d 'Show the first N chains [default: 12 on a terminal, else all]' -r
complete -c mlirchains -l min-fragments -d 'Leave out chains of fewer than N fragments' -r
complete -c mlirchains -l max-depth -d 'Exit 1 if a chain has more than N inserts or concatenates that each take the result of the one before' -r
complete -c mlirchains -l max-fragments -d 'Exit 1 if a chain has more than N fragments' -r
complete -c mlirchains -l max-ops -d 'Exit 1 if a file, or a dump in it, has more than N ops' -r
complete -c mlirchains -l max-repeats -d 'Exit 1 if a block of ops stands more than N times in a row' -r
complete -c mlirchains -l send-op -d 'Take op NAME for a send; ROLES name its operands in order: data, channel, source, target or _' -r
complete -c mlirchains -l receive-op -d 'Take op NAME for a receive; ROLES are as for --send-op' -r
complete -c mlirchains -s j -l jobs -d 'Read N files at once; 0 is one for each core [default: one for each core, up to 8]' -r
complete -c mlirchains -s t -l table -d 'Tables to write; `all` is every table that is a summary of the input' -r -f -a "chains\t''
counts\t''
ops\t''
passes\t''
repeats\t''
sources\t''
timing\t''
operators\t''
all\t''"
complete -c mlirchains -s f -l format -d 'Output format [default: table on a terminal, else tsv]' -r -f -a "table\t'Aligned and in human units'
tsv\t'Tab-separated, never quoted'
csv\t'Comma-separated, with a header'
jsonl\t'One JSON object per row'"
complete -c mlirchains -s o -l output -d 'Write to FILE, whole or not at all' -r -F
complete -c mlirchains -l out-dir -d 'Write one file per table into DIR' -r -f -a "(__fish_complete_directories)"
complete -c mlirchains -l color -d 'When to use colour; auto honours NO_COLOR' -r -f -a "auto\t''
always\t''
never\t''"
complete -c mlirchains -s H -l header -d 'Start TSV with the column names'
complete -c mlirchains -l no-header -d 'Leave the column names out of CSV'
complete -c mlirchains -l list-tables -d 'List the tables, their columns and what each means'
complete -c mlirchains -l spreadsheet -d 'Put \' before text that a spreadsheet would run as a formula'
complete -c mlirchains -s h -l help -d 'Print help (see more with \'--help\')'
complete -c mlirchains -s V -l version -d 'Print version'
