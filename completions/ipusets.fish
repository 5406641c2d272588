complete -c ipusets -l count -d 'Print only the number of distinct sets in which REGEX is found' -r
complete -c ipusets -l allow -d 'Every set must match an entry of FILE, and every entry a set' -r -F
complete -c ipusets -l only -d 'Check --allow in one direction only' -r -f -a "sets\t'Every set matches an entry'
entries\t'Every entry matches a set'"
complete -c ipusets -l deny -d 'No set may match an entry of FILE' -r -F
complete -c ipusets -l ignore -d 'Leave out the sets that match GLOB' -r
complete -c ipusets -l ignore-list -d 'Leave out the sets that match an entry of FILE' -r -F
complete -c ipusets -l expect -d 'REGEX must be found in exactly N distinct sets; N+ is at least N' -r
complete -c ipusets -l expect-vertices -d 'REGEX must be found in exactly N distinct vertex types; N+ is at least N, and 0 forbids it' -r
complete -c ipusets -l expect-order -d 'REGEX must be found in each report\'s steps, which are one to a line: OnTileExecute: NAME, StreamCopy or Switch' -r
complete -c ipusets -l max-cycles -d 'No report may have more total cycles' -r
complete -c ipusets -l max-tile-bytes -d 'No tile may need more bytes, gaps included' -r
complete -c ipusets -l max-total-bytes -d 'All tiles together may need no more bytes, gaps included' -r
complete -c ipusets -s t -l table -d 'Tables to write; `all` is every table that is a summary of the input' -r -f -a "sets\t''
summary\t''
mismatches\t''
vertices\t''
all\t''"
complete -c ipusets -s f -l format -d 'Output format [default: table on a terminal, else tsv]' -r -f -a "table\t'Aligned and in human units'
tsv\t'Tab-separated, never quoted'
csv\t'Comma-separated, with a header'
jsonl\t'One JSON object per row'"
complete -c ipusets -s o -l output -d 'Write to FILE, whole or not at all' -r -F
complete -c ipusets -l out-dir -d 'Write one file per table into DIR' -r -f -a "(__fish_complete_directories)"
complete -c ipusets -l color -d 'When to use colour; auto honours NO_COLOR' -r -f -a "auto\t''
always\t''
never\t''"
complete -c ipusets -l write-allow -d 'Print only an allow list that this input passes'
complete -c ipusets -l mask-numbers -d 'With --write-allow: admit any of PopART\'s operation numbers, which shift between releases'
complete -c ipusets -l substring -d 'Let entries match anywhere in a name, not only at its start'
complete -c ipusets -s H -l header -d 'Start TSV with the column names'
complete -c ipusets -l no-header -d 'Leave the column names out of CSV'
complete -c ipusets -l list-tables -d 'List the tables, their columns and what each means'
complete -c ipusets -l spreadsheet -d 'Put \' before text that a spreadsheet would run as a formula'
complete -c ipusets -s h -l help -d 'Print help (see more with \'--help\')'
complete -c ipusets -s V -l version -d 'Print version'
