#!/bin/sh
# install.sh install|uninstall: puts our files under $DESTDIR$PREFIX, or takes them away.
# $BIN is the folder of the binaries. Runs in the root of the checkout.
set -eu

# Calls `$1 MODE FILE PLACE` for every file, so that both directions read one list.
each_file() {
    for source in bin/*.rs; do
        tool=$(basename "$source" .rs)
        "$1" 755 "$BIN/$tool" "bin/$tool"
        "$1" 644 "man/$tool.1" "share/man/man1/$tool.1"
        "$1" 644 "completions/$tool.bash" "share/bash-completion/completions/$tool"
        "$1" 644 "completions/_$tool" "share/zsh/site-functions/_$tool"
        "$1" 644 "completions/$tool.fish" "share/fish/vendor_completions.d/$tool.fish"
    done
    "$1" 644 man/accelutils.7 share/man/man7/accelutils.7
    "$1" 644 python/reduce_op_kernels.py share/accelutils/reduce_op_kernels.py
    # Laid out as in the checkout, so that the links between pages hold.
    for file in README.md LICENSE-* docs/* examples/*; do
        case $file in *.sh | *.sbatch) mode=755 ;; *) mode=644 ;; esac
        [ -d "$file" ] || "$1" "$mode" "$file" "share/doc/accelutils/$file"
    done
}

put() {
    mkdir -p "$root/${3%/*}"
    install -m "$1" "$2" "$root/$3"
}

take() {
    rm -f "$root/$3"
}

# shellcheck disable=SC2088 # Most shells leave the tilde in `make install PREFIX=~/.local`.
case $PREFIX in
    /* | '') root=${DESTDIR-}$PREFIX ;;
    '~' | '~/'*) root=${DESTDIR-}$HOME${PREFIX#?} ;;
    *) echo "PREFIX is $PREFIX; it must be an absolute path" >&2; exit 2 ;;
esac

case $1 in
    install)
        umask 022
        each_file put
        ;;
    uninstall)
        each_file take
        # Folders such as bin/ are shared with other programs, and stay.
        for folder in accelutils doc/accelutils/docs doc/accelutils/examples doc/accelutils; do
            rmdir "$root/share/$folder" 2>/dev/null || true
        done
        ;;
    *) echo "usage: $0 install|uninstall" >&2; exit 2 ;;
esac
