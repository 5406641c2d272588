complete -c ortkernels -s c -l config -d 'The operator config of the build, or the models to make it from; also --include_ops_by_config' -r -F
complete -c ortkernels -l need -d 'A model that the build should run, its config, or a directory or archive of models; may be repeated' -r -F
complete -c ortkernels -l ort-root -d 'The root of the ONNX Runtime source tree' -r -f -a "(__fish_complete_directories)"
complete -c ortkernels -l dialect -d 'Behave as this release does, such as 1.14 [default: the tree\'s, or else the newest]' -r
complete -c ortkernels -l disable_types -d 'The build leaves out these types' -r -f -a "float4\t''
float8\t''
optional\t''
sparsetensor\t''
string\t''"
complete -c ortkernels -s D -l define -d 'The build defines this macro, such as DISABLE_FLOAT8_TYPES' -r
complete -c ortkernels -s U -l undefine -d 'The build does not define this macro' -r
complete -c ortkernels -s t -l table -d 'Tables to write; `all` is every table that is a summary of the input' -r -f -a "kernels\t''
problems\t''
missing\t''
unused\t''
all\t''"
complete -c ortkernels -s f -l format -d 'Output format [default: table on a terminal, else tsv]' -r -f -a "table\t'Aligned and in human units'
tsv\t'Tab-separated, never quoted'
csv\t'Comma-separated, with a header'
jsonl\t'One JSON object per row'"
complete -c ortkernels -s o -l output -d 'Write to FILE, whole or not at all' -r -F
complete -c ortkernels -l out-dir -d 'Write one file per table into DIR' -r -f -a "(__fish_complete_directories)"
complete -c ortkernels -l color -d 'When to use colour; auto honours NO_COLOR' -r -f -a "auto\t''
always\t''
never\t''"
complete -c ortkernels -l check -d 'Exit 1 if `problems` or `missing` has a row that is more than a note'
complete -c ortkernels -l all-providers -d 'Also list the tree\'s providers that are never reduced, such as WebGPU and XNNPACK'
complete -c ortkernels -l enable_type_reduction -l enable_reduced_operator_type_support -d 'Apply the config\'s per-op or global types'
complete -c ortkernels -l use_cuda -d 'The build has the CUDA provider, whose kernels are reduced too'
complete -c ortkernels -l is_extended_minimal_build_or_higher -d 'Also keep the ops that layout transformation may add at run time'
complete -c ortkernels -l repair -d 'Keep what the config asks for, where upstream\'s rules would not, and reduce wrapper macros'
complete -c ortkernels -l disable_ml_ops -d 'The build leaves out ai.onnx.ml'
complete -c ortkernels -l disable_contrib_ops -d 'The build leaves out the contrib ops'
complete -c ortkernels -l disable_generation_ops -d 'The build leaves out the beam search and sampling ops'
complete -c ortkernels -l android -d 'The build is for Android, and so leaves out float4 and float8'
complete -c ortkernels -l enable_training_ops -d 'The build has the training kernels'
complete -c ortkernels -l enable_training_apis -d 'The build has the training kernels and the training APIs'
complete -c ortkernels -l enable_training -d 'The build has all of training'
complete -c ortkernels -l minimal_build -d 'The build is a minimal one; `extended` and `custom_ops` may follow'
complete -c ortkernels -l enable_cuda_minimal_build -d 'The build\'s CUDA provider has no kernels but those that copy memory'
complete -c ortkernels -s H -l header -d 'Start TSV with the column names'
complete -c ortkernels -l no-header -d 'Leave the column names out of CSV'
complete -c ortkernels -l list-tables -d 'List the tables, their columns and what each means'
complete -c ortkernels -l spreadsheet -d 'Put \' before text that a spreadsheet would run as a formula'
complete -c ortkernels -s h -l help -d 'Print help (see more with \'--help\')'
complete -c ortkernels -s V -l version -d 'Print version'
