# Made by assets/tools/describe.py.
_sumsight() {
    local current=${COMP_WORDS[COMP_CWORD]} words=
    case "${COMP_WORDS[*]:1:COMP_CWORD-1} " in
    "ledger list "*)
        case ${COMP_WORDS[COMP_CWORD - 1]} in
        --format) words="text jsonl csv" ;;
        *) [[ $current != -* ]] || words="--ledger --feed --unfinished --format --help" ;;
        esac
        ;;
    "ledger log "*)
        case ${COMP_WORDS[COMP_CWORD - 1]} in
        --format) words="text jsonl csv" ;;
        *) [[ $current != -* ]] || words="--ledger --feed --since --format --help" ;;
        esac
        ;;
    "ledger lookup "*)
        case ${COMP_WORDS[COMP_CWORD - 1]} in
        --format) words="text jsonl csv" ;;
        *) [[ $current != -* ]] || words="--ledger --feed --format --help" ;;
        esac
        ;;
    "ledger import "*)
        case ${COMP_WORDS[COMP_CWORD - 1]} in
        *) [[ $current != -* ]] || words="--ledger --feed --prefix --encoding --help" ;;
        esac
        ;;
    "ledger export "*)
        case ${COMP_WORDS[COMP_CWORD - 1]} in
        --format) words="text jsonl csv" ;;
        *) [[ $current != -* ]] || words="--ledger --feed --format --output --force --help" ;;
        esac
        ;;
    "ledger resolve "*)
        case ${COMP_WORDS[COMP_CWORD - 1]} in
        *) [[ $current != -* ]] || words="--ledger --feed --done --again --help" ;;
        esac
        ;;
    "ledger forget "*)
        case ${COMP_WORDS[COMP_CWORD - 1]} in
        *) [[ $current != -* ]] || words="--ledger --feed --help" ;;
        esac
        ;;
    "ledger check "*)
        case ${COMP_WORDS[COMP_CWORD - 1]} in
        *) [[ $current != -* ]] || words="--ledger --help" ;;
        esac
        ;;
    "rows checksum "*)
        case ${COMP_WORDS[COMP_CWORD - 1]} in
        --type) words="md5 sha1 sha256 sha384 sha512 crc32 adler32 hashcode" ;;
        --result-type) words="hex string binary" ;;
        *) [[ $current != -* ]] || words="--type --fields --result-type --result-field --prefix --separator --suffix --like --null-text --upper --column --date-order --trim --empty-is-string --delimiter --encoding --no-header --header-line --no-quotes --multiline --skip-trailer --keep-all-rows --output --force --quiet --jobs --help" ;;
        esac
        ;;
    "rows changes "*)
        case ${COMP_WORDS[COMP_CWORD - 1]} in
        *) [[ $current != -* ]] || words="--key --state --fields --ignore --result-field --show-old --partial --max-deleted --again --dry-run --column --date-order --trim --delimiter --encoding --no-header --header-line --no-quotes --multiline --skip-trailer --keep-all-rows --allow-unterminated --output --force --quiet --memory --jobs --help" ;;
        esac
        ;;
    "rows apply "*)
        case ${COMP_WORDS[COMP_CWORD - 1]} in
        *) [[ $current != -* ]] || words="--key --into --table --fields --ignore --delete --max-deleted --dry-run --column --date-order --trim --empty-is-string --delimiter --encoding --no-header --header-line --no-quotes --multiline --skip-trailer --keep-all-rows --allow-unterminated --quiet --memory --jobs --help" ;;
        esac
        ;;
    "browse "*)
        case ${COMP_WORDS[COMP_CWORD - 1]} in
        *) [[ $current != -* ]] || words="--sums --resend --root --expect --allow-unlisted --strict --waivers --ignore-missing --ignore-sidecar --exclude --follow-links --keyring --encoding --columns --part-size --ledger --deep --no-counts --decrypt --sample --seed --resume --no-history --jobs --bwlimit --password-file --netrc --ssh-key --ssh-config --known-hosts --ca-file --allow-cleartext --header-file --allow-host --endpoint-url --profile --region --no-sign-request --requester-pays --connections --retries --help" ;;
        esac
        ;;
    "verify "*)
        case ${COMP_WORDS[COMP_CWORD - 1]} in
        -a | --algorithm) words="md5 sha1 sha224 sha256 sha384 sha512 sha3-256 sha3-512 blake2b blake3 crc32 crc32c xxh64 xxh3 xxh128" ;;
        --format) words="text jsonl csv html note paths paths0" ;;
        *) [[ $current != -* ]] || words="--algorithm --sums --resend --root --expect --allow-unlisted --strict --waivers --ignore-missing --ignore-sidecar --exclude --follow-links --keyring --encoding --columns --part-size --deep --no-counts --decrypt --sample --seed --shard --recheck --resume --write-manifest --sign-off --by --note --sign --format --output --force --quiet --verbose --no-history --jobs --bwlimit --timeout --password-file --netrc --ssh-key --ssh-config --known-hosts --ca-file --allow-cleartext --header-file --allow-host --endpoint-url --profile --region --no-sign-request --requester-pays --connections --retries --help" ;;
        esac
        ;;
    "manifest "*)
        case ${COMP_WORDS[COMP_CWORD - 1]} in
        -a | --algorithm) words="md5 sha1 sha224 sha256 sha384 sha512 sha3-256 sha3-512 blake2b blake3 crc32 crc32c xxh64 xxh3 xxh128" ;;
        --delimiter) words="comma semicolon tab pipe" ;;
        --format) words="gnu bsd sfv hashdeep csv tsv jsonl sidecars bagit" ;;
        *) [[ $current != -* ]] || words="--algorithm --exclude --follow-links --deep --counts --columns --delimiter --crlf --prefix --base64 --bag-info --sign --shard --resume --update --refresh --format --output --force --quiet --jobs --bwlimit --timeout --password-file --netrc --ssh-key --ssh-config --known-hosts --ca-file --allow-cleartext --header-file --allow-host --endpoint-url --profile --region --no-sign-request --requester-pays --connections --retries --help" ;;
        esac
        ;;
    "compare "*)
        case ${COMP_WORDS[COMP_CWORD - 1]} in
        --format) words="text jsonl csv html paths paths0" ;;
        *) [[ $current != -* ]] || words="--allow-unlisted --strict --ignore-missing --exclude --follow-links --deep --download --sample --seed --shard --recheck --resume --write-manifest --sign-off --by --note --sign --format --output --force --quiet --no-history --jobs --bwlimit --timeout --password-file --netrc --ssh-key --ssh-config --known-hosts --ca-file --allow-cleartext --header-file --allow-host --endpoint-url --profile --region --no-sign-request --requester-pays --connections --retries --help" ;;
        esac
        ;;
    "copy "*)
        case ${COMP_WORDS[COMP_CWORD - 1]} in
        -a | --algorithm) words="md5 sha1 sha224 sha256 sha384 sha512 sha3-256 sha3-512 blake2b blake3 crc32 crc32c xxh64 xxh3 xxh128" ;;
        --format) words="text jsonl csv html paths paths0" ;;
        *) [[ $current != -* ]] || words="--algorithm --repair --dry-run --sums --allow-unlisted --strict --ignore-missing --ignore-sidecar --exclude --follow-links --keyring --encoding --columns --part-size --deep --no-counts --no-store-checksums --decrypt --write-manifest --sign-off --by --note --sign --format --output --force --quiet --jobs --bwlimit --timeout --password-file --netrc --ssh-key --ssh-config --known-hosts --ca-file --allow-cleartext --header-file --allow-host --endpoint-url --profile --region --no-sign-request --requester-pays --connections --retries --help" ;;
        esac
        ;;
    "diff "*)
        case ${COMP_WORDS[COMP_CWORD - 1]} in
        *) [[ $current != -* ]] || words="--encoding --columns --format --output --force --password-file --netrc --ssh-key --ssh-config --known-hosts --ca-file --allow-cleartext --header-file --allow-host --endpoint-url --profile --region --no-sign-request --requester-pays --connections --retries --help" ;;
        esac
        ;;
    "merge "*)
        case ${COMP_WORDS[COMP_CWORD - 1]} in
        --delimiter) words="comma semicolon tab pipe" ;;
        *) [[ $current != -* ]] || words="--strict --columns --delimiter --crlf --prefix --base64 --sign --format --output --force --quiet --help" ;;
        esac
        ;;
    "waive "*)
        case ${COMP_WORDS[COMP_CWORD - 1]} in
        *) [[ $current != -* ]] || words="--reason --withdraw --list --sums --resend --ignore-sidecar --exclude --follow-links --keyring --encoding --columns --part-size --deep --no-counts --decrypt --by --password-file --netrc --ssh-key --ssh-config --known-hosts --ca-file --allow-cleartext --header-file --allow-host --endpoint-url --profile --region --no-sign-request --requester-pays --connections --retries --help" ;;
        esac
        ;;
    "history "*)
        case ${COMP_WORDS[COMP_CWORD - 1]} in
        --format) words="text jsonl" ;;
        *) [[ $current != -* ]] || words="--format --help" ;;
        esac
        ;;
    "intake "*)
        case ${COMP_WORDS[COMP_CWORD - 1]} in
        --format) words="text jsonl" ;;
        *) [[ $current != -* ]] || words="--feed --to --ledger --identity --exec --exec-repeatable --notify --max-wait --stale-after --include --exclude --ready-marker --allow-unlisted --settle --skip-unchanged --refetch --dry-run --format --quiet --keyring --ignore-sidecar --encoding --columns --part-size --decrypt --deep --no-counts --no-store-checksums --follow-links --password-file --netrc --ssh-key --ssh-config --known-hosts --ca-file --allow-cleartext --header-file --allow-host --endpoint-url --profile --region --no-sign-request --requester-pays --connections --retries --timeout --bwlimit --help" ;;
        esac
        ;;
    "ledger "*)
        case ${COMP_WORDS[COMP_CWORD - 1]} in
        *) [[ $current != -* ]] || words="--help" ;;
        esac
        [[ $COMP_CWORD != 2 ]] || words+=" list log lookup import export resolve forget check"
        ;;
    "rows "*)
        case ${COMP_WORDS[COMP_CWORD - 1]} in
        *) [[ $current != -* ]] || words="--help" ;;
        esac
        [[ $COMP_CWORD != 2 ]] || words+=" checksum changes apply"
        ;;
    *)
        case ${COMP_WORDS[COMP_CWORD - 1]} in
        *) [[ $current != -* ]] || words="--sums --resend --root --expect --allow-unlisted --strict --waivers --ignore-missing --ignore-sidecar --exclude --follow-links --keyring --encoding --columns --part-size --ledger --deep --no-counts --decrypt --sample --seed --resume --no-history --jobs --bwlimit --password-file --netrc --ssh-key --ssh-config --known-hosts --ca-file --allow-cleartext --header-file --allow-host --endpoint-url --profile --region --no-sign-request --requester-pays --connections --retries --help" ;;
        esac
        [[ $COMP_CWORD != 1 ]] || words+=" browse verify manifest compare copy diff merge waive history intake ledger rows"
        ;;
    esac
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}
complete -o default -F _sumsight sumsight
