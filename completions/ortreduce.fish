complete -c ortreduce -l cmake_build_dir -d 'Write DIR/op_reduction.generated from the tree of --ort-root, or the one around here' -r -f -a "(__fish_complete_directories)"
complete -c ortreduce -s o -l output -d 'Write the reduced source or the merged config to FILE, whole or not at all' -r -F
complete -c ortreduce -l ort-root -d 'The root of the ONNX Runtime source tree' -r -f -a "(__fish_complete_directories)"
complete -c ortreduce -l dialect -d 'Behave as this release does, such as 1.14 [default: the tree\'s, or else the newest]' -r
complete -c ortreduce -l merge -d 'Write one config that is the union of the configs and models, types included'
complete -c ortreduce -s v -l verbose -d 'Give the decision on each kernel'
complete -c ortreduce -l enable_type_reduction -l enable_reduced_operator_type_support -d 'Apply the config\'s per-op or global types'
complete -c ortreduce -l use_cuda -d 'The build has the CUDA provider, whose kernels are reduced too'
complete -c ortreduce -l is_extended_minimal_build_or_higher -d 'Also keep the ops that layout transformation may add at run time'
complete -c ortreduce -l repair -d 'Keep what the config asks for, where upstream\'s rules would not, and reduce wrapper macros'
complete -c ortreduce -s h -l help -d 'Print help'
complete -c ortreduce -s V -l version -d 'Print version'
