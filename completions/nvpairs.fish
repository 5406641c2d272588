complete -c nvpairs -l best -d 'Print only the best K GPUs for one job, in their best order' -r
complete -c nvpairs -s k -l group-size -d 'GPUs in a group, for the groups table and the order [default: 2]' -r
complete -c nvpairs -l gpus -d 'Use only these GPUs, such as 0,2,4-7; `visible` is those that the job was given' -r
complete -c nvpairs -l exec -d 'Bind this rank to its GPU, cores and NIC, and become COMMAND; all words after it are COMMAND\'s' -r
complete -c nvpairs -l local-rank -d 'With --export or --exec: answer for the Nth rank of this host, from 0 [default for --exec: the launcher\'s]' -r
complete -c nvpairs -l ranks -d 'The ranks on this host [default: the launcher\'s count, else one for each GPU]' -r
complete -c nvpairs -l hosts -d 'Use only these hosts, such as node[01-04]; one that is not in the input is an error' -r
complete -c nvpairs -l expect -d 'Compare hosts with this dump rather than with the commonest' -r -F
complete -c nvpairs -s t -l table -d 'Tables to write; `all` is every table that is a summary of the input' -r -f -a "pairs\t''
gpus\t''
groups\t''
links\t''
fleet\t''
ranks\t''
all\t''"
complete -c nvpairs -s f -l format -d 'Output format [default: table on a terminal, else tsv]' -r -f -a "table\t'Aligned and in human units'
tsv\t'Tab-separated, never quoted'
csv\t'Comma-separated, with a header'
jsonl\t'One JSON object per row'"
complete -c nvpairs -s o -l output -d 'Write to FILE, whole or not at all' -r -F
complete -c nvpairs -l out-dir -d 'Write one file per table into DIR' -r -f -a "(__fish_complete_directories)"
complete -c nvpairs -l color -d 'When to use colour; auto honours NO_COLOR' -r -f -a "auto\t''
always\t''
never\t''"
complete -c nvpairs -l probe -d 'Run the vendor\'s tool; the default with --exec, and when standard input is a terminal'
complete -c nvpairs -l order -d 'Print only the best order of the GPUs, for CUDA_VISIBLE_DEVICES'
complete -c nvpairs -l linked-only -d 'Drop GPUs that have no link to another that may be used'
complete -c nvpairs -l export -d 'Print the order of the job\'s GPUs as shell assignments, for eval'
complete -c nvpairs -l all-visible -d 'Show every rank all GPUs, in order, for a program that picks by its local rank'
complete -c nvpairs -l no-membind -d 'Let a rank take memory from any NUMA node'
complete -c nvpairs -l dot -d 'Draw the box for Graphviz'
complete -c nvpairs -l check -d 'Exit 1 if hosts differ from each other or from --expect'
complete -c nvpairs -s H -l header -d 'Start TSV with the column names'
complete -c nvpairs -l no-header -d 'Leave the column names out of CSV'
complete -c nvpairs -l list-tables -d 'List the tables, their columns and what each means'
complete -c nvpairs -l spreadsheet -d 'Put \' before text that a spreadsheet would run as a formula'
complete -c nvpairs -s h -l help -d 'Print help (see more with \'--help\')'
complete -c nvpairs -s V -l version -d 'Print version'
