complete -c rcclsum -s j -l jobs -d 'Read with N threads; 0 is one for each core [default: the cores, up to 8]' -r
complete -c rcclsum -l explain -d 'Describe a code of the findings, with its messages and what to do' -r
complete -c rcclsum -l check -d 'Exit 1 if there is a finding of this severity or worse; plain --check is --check=warning' -r -f -a "error\t''
warning\t''"
complete -c rcclsum -l hosts -d 'Keep only these hosts: a Slurm host list such as \'node[01-04],login\'' -r
complete -c rcclsum -l baseline -d 'Say what has changed since these logs or digests of a good run; may be repeated' -r -F
complete -c rcclsum -s t -l table -d 'Tables to write; `all` is every table that is a summary of the input' -r -f -a "findings\t''
stats\t''
system\t''
env\t''
graph\t''
transfers\t''
transports\t''
calls\t''
tuning\t''
errors\t''
sizes\t''
comms\t''
ranks\t''
links\t''
nics\t''
rings\t''
replay\t''
p2p\t''
verdict\t''
timeline\t''
waits\t''
bandwidth\t''
changes\t''
events\t''
all\t''"
complete -c rcclsum -s f -l format -d 'Output format [default: table on a terminal, else tsv]' -r -f -a "table\t'Aligned and in human units'
tsv\t'Tab-separated, never quoted'
csv\t'Comma-separated, with a header'
jsonl\t'One JSON object per row'"
complete -c rcclsum -s o -l output -d 'Write to FILE, whole or not at all' -r -F
complete -c rcclsum -l out-dir -d 'Write one file per table into DIR' -r -f -a "(__fish_complete_directories)"
complete -c rcclsum -l color -d 'When to use colour; auto honours NO_COLOR' -r -f -a "auto\t''
always\t''
never\t''"
complete -c rcclsum -l tee -d 'Copy the input to stderr as it is read'
complete -c rcclsum -l stopped -d 'The job is over, so a rank that is missing or behind counts against it'
complete -c rcclsum -l dot -d 'Draw rings, trees and transports for Graphviz, instead of tables'
complete -c rcclsum -l digest -d 'Write a digest, which rcclsum reads and merges as it does logs, instead of tables'
complete -c rcclsum -s H -l header -d 'Start TSV with the column names'
complete -c rcclsum -l no-header -d 'Leave the column names out of CSV'
complete -c rcclsum -l list-tables -d 'List the tables, their columns and what each means'
complete -c rcclsum -l spreadsheet -d 'Put \' before text that a spreadsheet would run as a formula'
complete -c rcclsum -s h -l help -d 'Print help (see more with \'--help\')'
complete -c rcclsum -s V -l version -d 'Print version'
