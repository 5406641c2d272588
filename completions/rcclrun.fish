complete -c rcclrun -l log -d 'Also keep the command\'s output, unchanged, in FILE' -r -F
complete -c rcclrun -l subsys -d 'The value of NCCL_DEBUG_SUBSYS [default: yours, else ALL]' -r
complete -c rcclrun -l linger -d 'How long to wait for processes that keep the output open after the command has ended' -r
complete -c rcclrun -l buffering -d 'How to make the command flush each record, so that a crash loses none' -r -f -a "auto\t'pty if stdout is a terminal, else line'
line\t'Preload the library of stdbuf -oL; without it, pty'
pty\t'Give the command a raw pseudo-terminal as stdout'
off\t'Plain pipes; a crash loses what was not flushed'"
complete -c rcclrun -l stall -d 'Print the verdict so far when the job has made no progress for this long' -r
complete -c rcclrun -l check -d 'Exit 1 if there is a finding of this severity or worse; plain --check is --check=warning' -r -f -a "error\t''
warning\t''"
complete -c rcclrun -l hosts -d 'Keep only these hosts: a Slurm host list such as \'node[01-04],login\'' -r
complete -c rcclrun -l baseline -d 'Say what has changed since these logs or digests of a good run; may be repeated' -r -F
complete -c rcclrun -s t -l table -d 'Tables to write; `all` is every table that is a summary of the input' -r -f -a "findings\t''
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
complete -c rcclrun -s f -l format -d 'Output format [default: table on a terminal, else tsv]' -r -f -a "table\t'Aligned and in human units'
tsv\t'Tab-separated, never quoted'
csv\t'Comma-separated, with a header'
jsonl\t'One JSON object per row'"
complete -c rcclrun -s o -l output -d 'Write to FILE, whole or not at all' -r -F
complete -c rcclrun -l out-dir -d 'Write one file per table into DIR' -r -f -a "(__fish_complete_directories)"
complete -c rcclrun -l color -d 'When to use colour; auto honours NO_COLOR' -r -f -a "auto\t''
always\t''
never\t''"
complete -c rcclrun -l hide -d 'Leave INFO records out of what is passed on'
complete -c rcclrun -l kill-on-stall -d 'Then end the job, with TERM and after 10 seconds KILL, and exit 124'
complete -c rcclrun -l stopped -d 'The job is over, so a rank that is missing or behind counts against it'
complete -c rcclrun -l dot -d 'Draw rings, trees and transports for Graphviz, instead of tables'
complete -c rcclrun -l digest -d 'Write a digest, which rcclsum reads and merges as it does logs, instead of tables'
complete -c rcclrun -s H -l header -d 'Start TSV with the column names'
complete -c rcclrun -l no-header -d 'Leave the column names out of CSV'
complete -c rcclrun -l list-tables -d 'List the tables, their columns and what each means'
complete -c rcclrun -l spreadsheet -d 'Put \' before text that a spreadsheet would run as a formula'
complete -c rcclrun -s h -l help -d 'Print help (see more with \'--help\')'
complete -c rcclrun -s V -l version -d 'Print version'
