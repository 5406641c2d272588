complete -c ipudev -l require -d 'The target if none is set. On Hw, first see with gc-info that a device of this size exists' -r -f -a "hw\t'Hw'
model\t'IpuModel'"
complete -c ipudev -l target -d 'Cpu, Sim, Sim2, Sim21, IpuModel, IpuModel2, IpuModel21 or Hw [default: TEST_TARGET, else Cpu]' -r
complete -c ipudev -l ipus -d 'The number of IPUs; on hardware, a power of two [default: 1]' -r
complete -c ipudev -l tiles -d 'Tiles per IPU; on hardware, 0 is all [default: 4]' -r
complete -c ipudev -l opt -d 'A device option: numIPUs, tilesPerIPU, ipuVersion or compileIPUCode' -r
complete -c ipudev -l pattern -d 'Hardware\'s sync pattern [default: Full]' -r -f -a "Full\t''
SinglePipeline\t''
ReplicaAndLadder\t''"
complete -c ipudev -l connection -d 'When to attach to hardware [default: OnDemand]' -r -f -a "OnDemand\t''
Always\t''
Never\t''"
complete -c ipudev -l selection -d 'Which of the free devices to take [default: Random]' -r -f -a "Random\t''
First\t''"
complete -c ipudev -l auto-report -d 'Have Poplar write its profiles to DIR' -r -f -a "(__fish_complete_directories)"
complete -c ipudev -l max-execution-reports -d 'The most runs that the execution profile covers' -r
complete -c ipudev -s t -l table -d 'Tables to write; `all` is every table that is a summary of the input' -r -f -a "device\t''
all\t''"
complete -c ipudev -s f -l format -d 'Output format [default: table on a terminal, else tsv]' -r -f -a "table\t'Aligned and in human units'
tsv\t'Tab-separated, never quoted'
csv\t'Comma-separated, with a header'
jsonl\t'One JSON object per row'"
complete -c ipudev -s o -l output -d 'Write to FILE, whole or not at all' -r -F
complete -c ipudev -l out-dir -d 'Write one file per table into DIR' -r -f -a "(__fish_complete_directories)"
complete -c ipudev -l color -d 'When to use colour; auto honours NO_COLOR' -r -f -a "auto\t''
always\t''
never\t''"
complete -c ipudev -l export -d 'Print shell assignments, for eval'
complete -c ipudev -l count -d 'Print the number of IPUs in the output of gc-info -l, on standard input; with --ipus, exit 1 if no device has that size'
complete -c ipudev -l no-graph-profile -d 'Leave out the graph profile'
complete -c ipudev -l execution-profile -d 'Add the execution profile'
complete -c ipudev -s H -l header -d 'Start TSV with the column names'
complete -c ipudev -l no-header -d 'Leave the column names out of CSV'
complete -c ipudev -l list-tables -d 'List the tables, their columns and what each means'
complete -c ipudev -l spreadsheet -d 'Put \' before text that a spreadsheet would run as a formula'
complete -c ipudev -s h -l help -d 'Print help (see more with \'--help\')'
complete -c ipudev -s V -l version -d 'Print version'
