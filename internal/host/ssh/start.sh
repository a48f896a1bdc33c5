# Runs shepherd with the given arguments on the other machine, after fetching it if need be.
# connect.go sets mark, hash, size and platform, and answers "send" with the binary.

copies=${XDG_DATA_HOME:-$HOME/.local/share}/shepherd/copies
copy=$copies/$hash/shepherd
part=$copies/$hash/part.$$
# Machines may share a home folder, so each leaves its own note that it uses a copy.
note=used-on-$(uname -n)

say() { printf '\n%s%s\n' "$mark" "$*"; }
runs() { "$1" --version </dev/null >/dev/null 2>&1; }

is_ours() {
	case $({ sha256sum || shasum -a 256 || openssl dgst -sha256; } 2>/dev/null <"$1") in
	*"$hash"*) ;;
	*) false ;;
	esac
}

# A Slurm job may need any copy, on a node that cannot be seen from here.
in_use() {
	if [ -d /proc/self ]; then ls -l /proc/[0-9]*/exe; else ps -axww -o comm=; fi | grep -qF "/${1##*/}/shepherd" ||
		{ command -v squeue >/dev/null && [ -n "$(squeue -h -u "$(id -un)" || echo unknown)" ]; }
}

# Removes the copies that nothing runs and that no link has used for a day.
tidy() {
	for old in "$copies"/*; do
		find "$old" -name 'part.*' -mtime +0 -exec rm -f {} +
		[ -n "$(find "$old" -name "$note" -mtime +0)" ] && ! in_use "$old" || continue
		rm -f "$old/$note"
		[ -n "$(find "$old" -name 'used-on-*')" ] || { rm -f "$old/shepherd" && rmdir "$old"; }
	done
}

fetch() {
	tidy </dev/null >/dev/null 2>&1
	if ! why=$(umask 077 && exec 2>&1 && mkdir -p "$copies/$hash" && touch "$copies/$hash/$note" "$part" && chmod 700 "$part"); then
		problem="cannot $copies cannot be written (${why##*: }): make room, or set XDG_DATA_HOME to another folder"
	elif [ ! -x "$part" ]; then
		problem="cannot $copies is on a disk that runs no programs (noexec): set XDG_DATA_HOME to another folder"
	else
		trap 'rm -f "$part"; exit 1' HUP PIPE TERM
		say send
		# After a failure the rest is still read, so that it is not taken for the relay's input.
		if ! why=$(head -c "$size" | { cat 2>&1 >"$part" || { cat >/dev/null && false; }; }); then
			problem="cannot $copies cannot be written (${why##*: }): free $((size / 1048576 + 1)) MiB, or set XDG_DATA_HOME to another folder"
		elif is_ours "$part"; then
			mv -f "$part" "$copy" && return
		elif command -v sha256sum >/dev/null || command -v shasum >/dev/null || command -v openssl >/dev/null; then
			problem=damaged
		else
			problem="cannot nothing can check the copy: install sha256sum"
		fi
	fi
	rm -f "$part"
	false
}

here=$(uname -sm | sed 's/^Linux/linux/; s/^Darwin/darwin/; s/x86_64$/amd64/; s/aarch64$/arm64/; s/ /-/g')
problem=damaged
if [ "$here" != "$platform" ]; then
	problem="platform $here"
elif { [ -f "$copy" ] && touch "$copies/$hash/$note" 2>/dev/null; [ -f "$copy" ] && is_ours "$copy"; } || fetch; then
	if runs "$copy"; then
		say run
		exec "$copy" "$@"
	fi
	why=$("$copy" --version </dev/null 2>&1 | tail -n 1)
	problem="cannot this build does not start (${why##*: }): use a release here, which needs no libraries"
fi

# No profile has been read, so PATH lacks the usual places.
[ "$problem" = damaged ] || for installed in "$(command -v shepherd)" "$HOME/.local/bin/shepherd" "$HOME/bin/shepherd" \
	"$HOME/go/bin/shepherd" /usr/local/bin/shepherd /opt/homebrew/bin/shepherd; do
	if runs "$installed"; then
		say run
		exec "$installed" "$@"
	fi
done
say "$problem"
exit 1
