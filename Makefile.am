AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir)/include $(FORTIFY) $(ENGINE_CFLAGS) $(CURSES_CFLAGS)
AM_CFLAGS = -std=c11 -pthread -fPIE -fstack-protector-strong -fstack-clash-protection \
	-Wall -Wextra -Wshadow -Wformat=2 -Wvla -Wstrict-prototypes -Wmissing-prototypes \
	-Wno-missing-field-initializers $(WERROR)
AM_LDFLAGS = -pie -Wl,-z,relro,-z,now -Wl,--as-needed
ARFLAGS = cr
LDADD = libsumsight.a $(ENGINE_LIBS)

bin_PROGRAMS = sumsight
noinst_LIBRARIES = libsumsight.a
sumsight_LDADD = $(LDADD) $(CURSES_LIBS)

noinst_HEADERS = \
	include/sumsight/archive.h \
	include/sumsight/base.h \
	include/sumsight/child.h \
	include/sumsight/columns.h \
	include/sumsight/content.h \
	include/sumsight/copier.h \
	include/sumsight/diff.h \
	include/sumsight/digest.h \
	include/sumsight/encrypted.h \
	include/sumsight/fetch.h \
	include/sumsight/fingerprint.h \
	include/sumsight/history.h \
	include/sumsight/intake.h \
	include/sumsight/joined.h \
	include/sumsight/json.h \
	include/sumsight/ledger.h \
	include/sumsight/node.h \
	include/sumsight/notice.h \
	include/sumsight/os.h \
	include/sumsight/overlay.h \
	include/sumsight/parallel.h \
	include/sumsight/parquet.h \
	include/sumsight/place.h \
	include/sumsight/records.h \
	include/sumsight/refresh.h \
	include/sumsight/report.h \
	include/sumsight/results.h \
	include/sumsight/rows.h \
	include/sumsight/scan.h \
	include/sumsight/sheet.h \
	include/sumsight/sidecar.h \
	include/sumsight/sidecar_placement.h \
	include/sumsight/sidecar_resolve.h \
	include/sumsight/signature.h \
	include/sumsight/state.h \
	include/sumsight/store.h \
	include/sumsight/table.h \
	include/sumsight/transfer.h \
	include/sumsight/tui.h \
	include/sumsight/upload_names.h \
	include/sumsight/verify.h \
	include/sumsight/waiver_store.h \
	include/sumsight/watchdog.h \
	include/sumsight/width.h

libsumsight_a_SOURCES = \
	src/base/access.c \
	src/base/access.h \
	src/base/buffer.c \
	src/base/child.c \
	src/base/decode.c \
	src/base/error.c \
	src/base/json.c \
	src/base/label.c \
	src/base/map.c \
	src/base/memory.c \
	src/base/notice.c \
	src/base/os/acl.c \
	src/base/os/files.c \
	src/base/os/process.c \
	src/base/os/storage.c \
	src/base/os/watch.c \
	src/base/output.c \
	src/base/output.h \
	src/base/output_group.c \
	src/base/path.c \
	src/base/reader.c \
	src/base/span.c \
	src/base/state.c \
	src/base/text.c \
	src/base/threads.c \
	src/base/unpack.c \
	src/base/width.c

libsumsight_a_SOURCES += \
	src/diff/diff.c \
	src/diff/inventory.c \
	src/diff/inventory.h \
	src/diff/inventory_list.c \
	src/diff/inventory_read.c \
	src/diff/refresh.c \
	src/diff/refresh_steps.h \
	src/diff/refresh_text.c \
	src/diff/refresh_times.c \
	src/diff/renames.c \
	src/diff/renames.h \
	src/diff/sameness.c \
	src/diff/sameness.h \
	src/diff/write.c \
	src/digest/algorithm.c \
	src/digest/backend.h \
	src/digest/blake3.c \
	src/digest/blake3.h \
	src/digest/chunk_crcs.c \
	src/digest/composite.c \
	src/digest/crc.c \
	src/digest/file.c \
	src/digest/hashers.c \
	src/digest/lanes/avx2.c \
	src/digest/lanes/avx512.c \
	src/digest/lanes/choice.c \
	src/digest/lanes/constants.h \
	src/digest/lanes/family.c \
	src/digest/lanes/formulas.h \
	src/digest/lanes/kernel.h \
	src/digest/lanes/portable.c \
	src/digest/lanes/scalar.c \
	src/digest/lanes/schedule.c \
	src/digest/lanes/sha_arm.c \
	src/digest/lanes/sha_x86.c \
	src/digest/lanes/template.h \
	src/digest/lanes/template_md5.h \
	src/digest/lanes/template_sha2.h \
	src/digest/lanes/template_streams.h \
	src/digest/libraries.c \
	src/digest/lookalike.c \
	src/digest/openssl.c \
	src/digest/text.c \
	src/digest/unrolled.h

libsumsight_a_SOURCES += \
	src/store/address.c \
	src/store/archive/archive_file.c \
	src/store/archive/archive_file.h \
	src/store/archive/cursors.c \
	src/store/archive/index.c \
	src/store/archive/index.h \
	src/store/archive/libarchive.c \
	src/store/archive/libarchive.h \
	src/store/archive/listing.c \
	src/store/archive/members.h \
	src/store/archive/seven_zip_limits.c \
	src/store/archive/seven_zip_limits.h \
	src/store/archive/store.c \
	src/store/archive/tar_7z.c \
	src/store/archive/tar_headers.c \
	src/store/archive/tar_headers.h \
	src/store/archive/thread_slots.c \
	src/store/archive/thread_slots.h \
	src/store/archive/zip.h \
	src/store/archive/zip_directory.c \
	src/store/archive/zip_fields.c \
	src/store/archive/zip_member.c \
	src/store/archive/zip_stream.c \
	src/store/checksums.c \
	src/store/curl.c \
	src/store/curl.h \
	src/store/distance.c \
	src/store/download.c \
	src/store/folder.c \
	src/store/folder.h \
	src/store/ftp/connection.c \
	src/store/ftp/connection.h \
	src/store/ftp/ftp.c \
	src/store/ftp/ftp.h \
	src/store/ftp/links.c \
	src/store/ftp/listing.c \
	src/store/ftp/listing.h \
	src/store/ftp/pool.c \
	src/store/ftp/pool.h \
	src/store/http/client.c \
	src/store/http/client.h \
	src/store/http/driver.c \
	src/store/http/exchange.h \
	src/store/http/reply.c \
	src/store/http/reply.h \
	src/store/http/request.c \
	src/store/http/transfer.c \
	src/store/http/transfer.h \
	src/store/joined.c \
	src/store/memory.c \
	src/store/node.c \
	src/store/password.c \
	src/store/prefetch.c \
	src/store/prefetch.h \
	src/store/s3/checksums.c \
	src/store/s3/credential_process.c \
	src/store/s3/credentials.c \
	src/store/s3/faults.c \
	src/store/s3/list.c \
	src/store/s3/profile.c \
	src/store/s3/profile.h \
	src/store/s3/profile_file.c \
	src/store/s3/profile_file.h \
	src/store/s3/replies.h \
	src/store/s3/reply_checksums.c \
	src/store/s3/reply_xml.c \
	src/store/s3/s3.c \
	src/store/s3/s3.h \
	src/store/s3/session.c \
	src/store/s3/settings.c \
	src/store/s3/settings.h \
	src/store/s3/sign.c \
	src/store/s3/sign.h \
	src/store/server.c \
	src/store/server.h \
	src/store/sftp/connection.c \
	src/store/sftp/connection.h \
	src/store/sftp/list.c \
	src/store/sftp/sftp.c \
	src/store/sftp/sftp.h \
	src/store/sftp/ssh.c \
	src/store/sftp/ssh.h \
	src/store/sftp/ssh_secret.c \
	src/store/sftp/stripes.c \
	src/store/sftp/stripes.h \
	src/store/sftp/transfer.c \
	src/store/sftp/transfer.h \
	src/store/sftp/wire.c \
	src/store/sftp/wire.h \
	src/store/store.c \
	src/store/web/credentials.c \
	src/store/web/entry_paths.c \
	src/store/web/entry_paths.h \
	src/store/web/folder.c \
	src/store/web/index_page.c \
	src/store/web/index_page.h \
	src/store/web/markup.c \
	src/store/web/markup.h \
	src/store/web/named_files.c \
	src/store/web/named_tree.c \
	src/store/web/named_tree.h \
	src/store/web/probe.c \
	src/store/web/request.c \
	src/store/web/web.c \
	src/store/web/web.h

libsumsight_a_SOURCES += \
	src/scan/active_read.c \
	src/scan/active_read.h \
	src/scan/budget.c \
	src/scan/file.c \
	src/scan/file.h \
	src/scan/find.c \
	src/scan/fingerprint.c \
	src/scan/inspect.c \
	src/scan/location.c \
	src/scan/overlay.c \
	src/scan/part_buffer.c \
	src/scan/parts.c \
	src/scan/place.c \
	src/scan/pool.c \
	src/scan/slices.c \
	src/scan/tee.c \
	src/scan/throttle.c \
	src/scan/tree.c \
	src/scan/tree.h \
	src/scan/upload_names.c \
	src/scan/watchdog.c

libsumsight_a_SOURCES += \
	src/table/cells.c \
	src/table/cells.h \
	src/table/last_row.c \
	src/table/layout.c \
	src/table/layout.h \
	src/table/layout_doubts.c \
	src/table/not_csv.c \
	src/table/not_csv.h \
	src/table/parallel.c \
	src/table/parallel_read.c \
	src/table/repeated_header.c \
	src/table/row_checks.h \
	src/table/row_shape.h \
	src/table/scan.c \
	src/table/sheet.c \
	src/table/slice.c \
	src/table/stray_quotes.c \
	src/table/stray_quotes.h \
	src/table/table.c

libsumsight_a_SOURCES += \
	src/sidecar/entry_name.c \
	src/sidecar/entry_name.h \
	src/sidecar/error_page.c \
	src/sidecar/file_name.c \
	src/sidecar/file_name.h \
	src/sidecar/first_bytes.c \
	src/sidecar/formats/bagit.c \
	src/sidecar/formats/clearsigned.c \
	src/sidecar/formats/column.c \
	src/sidecar/formats/control.c \
	src/sidecar/formats/count_key.c \
	src/sidecar/formats/counts.h \
	src/sidecar/formats/delimited.c \
	src/sidecar/formats/document.c \
	src/sidecar/formats/document.h \
	src/sidecar/formats/document_records.c \
	src/sidecar/formats/dom.c \
	src/sidecar/formats/file_records.c \
	src/sidecar/formats/hadoop.c \
	src/sidecar/formats/hashdeep.c \
	src/sidecar/formats/json.c \
	src/sidecar/formats/limits.c \
	src/sidecar/formats/line_cells.c \
	src/sidecar/formats/line_cells.h \
	src/sidecar/formats/line_columns.c \
	src/sidecar/formats/line_comment_counts.c \
	src/sidecar/formats/line_counts.c \
	src/sidecar/formats/line_headed.c \
	src/sidecar/formats/line_headed.h \
	src/sidecar/formats/line_headed_kinds.c \
	src/sidecar/formats/line_keys.c \
	src/sidecar/formats/line_like_comment.c \
	src/sidecar/formats/line_links.c \
	src/sidecar/formats/line_spellings.c \
	src/sidecar/formats/line_stanza.c \
	src/sidecar/formats/line_without_digest.c \
	src/sidecar/formats/line_wrapped.c \
	src/sidecar/formats/lines.c \
	src/sidecar/formats/lines.h \
	src/sidecar/formats/mail.c \
	src/sidecar/formats/mentions.c \
	src/sidecar/formats/name_list.c \
	src/sidecar/formats/named.c \
	src/sidecar/formats/named.h \
	src/sidecar/formats/named_archives.c \
	src/sidecar/formats/named_descriptors.c \
	src/sidecar/formats/named_formats.c \
	src/sidecar/formats/named_mhl.c \
	src/sidecar/formats/named_ocfl.c \
	src/sidecar/formats/named_storage.c \
	src/sidecar/formats/parse.c \
	src/sidecar/formats/parse.h \
	src/sidecar/formats/record.c \
	src/sidecar/formats/record.h \
	src/sidecar/formats/record_counts.c \
	src/sidecar/formats/record_digests.c \
	src/sidecar/formats/record_keys.c \
	src/sidecar/formats/record_pairs.c \
	src/sidecar/formats/record_unused.c \
	src/sidecar/formats/saved/mtree.c \
	src/sidecar/formats/saved/odl.c \
	src/sidecar/formats/saved/odl.h \
	src/sidecar/formats/saved/odl_syntax.c \
	src/sidecar/formats/saved/pds3.c \
	src/sidecar/formats/saved/saved.c \
	src/sidecar/formats/saved/saved.h \
	src/sidecar/formats/saved/script.c \
	src/sidecar/formats/saved/seven_zip.c \
	src/sidecar/formats/shape.c \
	src/sidecar/formats/table_headless.c \
	src/sidecar/formats/table_layout.c \
	src/sidecar/formats/table_layout.h \
	src/sidecar/formats/totals.c \
	src/sidecar/formats/totals.h \
	src/sidecar/formats/totals_check.c \
	src/sidecar/formats/totals_compare.c \
	src/sidecar/formats/totals_tally.c \
	src/sidecar/formats/totals_text.c \
	src/sidecar/formats/user_columns.c \
	src/sidecar/formats/workbook/package.c \
	src/sidecar/formats/workbook/package.h \
	src/sidecar/formats/workbook/sheet_text.c \
	src/sidecar/formats/workbook/sheet_text.h \
	src/sidecar/formats/workbook/workbook.c \
	src/sidecar/formats/xml.c \
	src/sidecar/formats/yaml.c \
	src/sidecar/formats/yaml_tree.c \
	src/sidecar/formats/yaml_tree.h \
	src/sidecar/resolve/classify.c \
	src/sidecar/resolve/convincing.c \
	src/sidecar/resolve/debian.c \
	src/sidecar/resolve/encoding.c \
	src/sidecar/resolve/folder_names.c \
	src/sidecar/resolve/folder_names.h \
	src/sidecar/resolve/listed_path.c \
	src/sidecar/resolve/lookup.c \
	src/sidecar/resolve/lookup.h \
	src/sidecar/resolve/name_index.c \
	src/sidecar/resolve/numbers.c \
	src/sidecar/resolve/orphan.c \
	src/sidecar/resolve/placement.c \
	src/sidecar/resolve/placement.h \
	src/sidecar/resolve/placement_lookup.c \
	src/sidecar/resolve/prefix.c \
	src/sidecar/resolve/prefix.h \
	src/sidecar/resolve/resolve.c \
	src/sidecar/resolve/resolver.h \
	src/sidecar/resolve/stray.c \
	src/sidecar/resolve/subject.c \
	src/sidecar/resolve/subject.h \
	src/sidecar/resolve/subject_entries.c \
	src/sidecar/resolve/table_names.c \
	src/sidecar/signature/decrypt.c \
	src/sidecar/signature/encrypted.c \
	src/sidecar/signature/gpgv.c \
	src/sidecar/signature/keyring.c \
	src/sidecar/signature/openpgp.h \
	src/sidecar/signature/packet.c \
	src/sidecar/signature/sign.c

libsumsight_a_SOURCES += \
	src/verify/cause.c \
	src/verify/claims.c \
	src/verify/claims.h \
	src/verify/compare.c \
	src/verify/compare.h \
	src/verify/compare_checksums.c \
	src/verify/confirm.c \
	src/verify/confirm.h \
	src/verify/content/content.h \
	src/verify/content/counts.h \
	src/verify/content/facts.c \
	src/verify/content/findings.c \
	src/verify/content/groups.c \
	src/verify/content/parquet_file.c \
	src/verify/content/probe.c \
	src/verify/content/probe.h \
	src/verify/content/rules.c \
	src/verify/content/rules.h \
	src/verify/content/settle.c \
	src/verify/content/sisters.c \
	src/verify/content/suspicion.c \
	src/verify/content/votes.c \
	src/verify/deep_archive.c \
	src/verify/deep_archive.h \
	src/verify/digests.c \
	src/verify/digests.h \
	src/verify/early_reads.c \
	src/verify/early_reads.h \
	src/verify/end_marker.c \
	src/verify/evidence.c \
	src/verify/evidence.h \
	src/verify/examine.c \
	src/verify/examine.h \
	src/verify/examiners.c \
	src/verify/examiners.h \
	src/verify/fetch.c \
	src/verify/fetch_copy.c \
	src/verify/file_type.c \
	src/verify/first_pass.c \
	src/verify/first_pass.h \
	src/verify/gaps/calendar.c \
	src/verify/gaps/calendar.h \
	src/verify/gaps/counters.c \
	src/verify/gaps/date_forms.h \
	src/verify/gaps/date_layout.c \
	src/verify/gaps/date_text.c \
	src/verify/gaps/dates.c \
	src/verify/gaps/dates.h \
	src/verify/gaps/fields.c \
	src/verify/gaps/fields.h \
	src/verify/gaps/gaps.c \
	src/verify/gaps/gaps.h \
	src/verify/gaps/group.c \
	src/verify/gaps/group.h \
	src/verify/gaps/names.c \
	src/verify/gaps/names.h \
	src/verify/gaps/periods.c \
	src/verify/gaps/promises.c \
	src/verify/gaps/rhythm.c \
	src/verify/gaps/rhythm.h \
	src/verify/gaps/search.c \
	src/verify/gaps/search.h \
	src/verify/judge.c \
	src/verify/judge.h \
	src/verify/lists/bag.c \
	src/verify/lists/bag.h \
	src/verify/lists/description.c \
	src/verify/lists/description.h \
	src/verify/lists/covered.c \
	src/verify/lists/covered.h \
	src/verify/lists/covered_rules.c \
	src/verify/lists/covered_rules.h \
	src/verify/lists/discover.c \
	src/verify/lists/discover.h \
	src/verify/lists/forms.c \
	src/verify/lists/forms.h \
	src/verify/lists/input.c \
	src/verify/lists/input.h \
	src/verify/lists/load.c \
	src/verify/lists/load.h \
	src/verify/lists/mhl_history.c \
	src/verify/lists/mhl_history.h \
	src/verify/lists/ocfl.c \
	src/verify/lists/ocfl.h \
	src/verify/lists/publish.c \
	src/verify/lists/publish.h \
	src/verify/lists/relocations.c \
	src/verify/lists/relocations.h \
	src/verify/lists/search.c \
	src/verify/lists/search.h \
	src/verify/lists/rivals.c \
	src/verify/lists/rivals.h \
	src/verify/lists/sister_lists.c \
	src/verify/lists/sister_lists.h \
	src/verify/lists/stray_scan.c \
	src/verify/lists/stray_scan.h \
	src/verify/lists/strays.c \
	src/verify/lists/strays.h \
	src/verify/line_endings.c \
	src/verify/line_endings.h \
	src/verify/markers.c \
	src/verify/markers.h \
	src/verify/node_queue.c \
	src/verify/node_queue.h \
	src/verify/operands.c \
	src/verify/reason.c \
	src/verify/reason.h \
	src/verify/renames.c \
	src/verify/renames.h \
	src/verify/replay.c \
	src/verify/request.c \
	src/verify/request.h \
	src/verify/resend/known_paths.c \
	src/verify/resend/known_paths.h \
	src/verify/resend/list_copies.c \
	src/verify/resend/open.c \
	src/verify/resend/other_form.c \
	src/verify/resend/placement.c \
	src/verify/resend/resend.h \
	src/verify/resend/supersede.c \
	src/verify/results.c \
	src/verify/run.c \
	src/verify/sample.c \
	src/verify/sample.h \
	src/verify/schedule.c \
	src/verify/schedule.h \
	src/verify/scope.c \
	src/verify/split/explain.c \
	src/verify/split/numbering.c \
	src/verify/split/numbering.h \
	src/verify/split/series.c \
	src/verify/split/series.h \
	src/verify/split/split.c \
	src/verify/split/split.h \
	src/verify/stall.c \
	src/verify/stall.h \
	src/verify/state.c \
	src/verify/state.h \
	src/verify/status.c \
	src/verify/store_checksums.c \
	src/verify/store_checksums.h \
	src/verify/verdict.c \
	src/verify/waivers.c \
	src/verify/waivers.h \
	src/verify/walk.c \
	src/verify/walk.h

libsumsight_a_SOURCES += \
	src/report/bag_info.c \
	src/report/conclusion.c \
	src/report/csv.c \
	src/report/decision.c \
	src/report/history_entry.c \
	src/report/history_rules.c \
	src/report/html.c \
	src/report/journal.c \
	src/report/jsonl.c \
	src/report/manifest.c \
	src/report/manifest.h \
	src/report/manifest_choice.c \
	src/report/manifest_folders.c \
	src/report/manifest_junk.c \
	src/report/manifest_lists.c \
	src/report/manifest_options.c \
	src/report/manifest_table.c \
	src/report/manifest_update.c \
	src/report/note.c \
	src/report/note.h \
	src/report/note_names.c \
	src/report/report.c \
	src/report/result.c \
	src/report/saved.c \
	src/report/saved.h \
	src/report/saved_file.c \
	src/report/summary.c \
	src/report/text.c \
	src/report/writer.h

libsumsight_a_SOURCES += \
	src/ledger/adopt.c \
	src/ledger/check.c \
	src/ledger/connection.h \
	src/ledger/db.c \
	src/ledger/db.h \
	src/ledger/feed.c \
	src/ledger/file.c \
	src/ledger/history_db.c \
	src/ledger/history_db.h \
	src/ledger/history_read.c \
	src/ledger/history_save.c \
	src/ledger/kept.c \
	src/ledger/last_seen.c \
	src/ledger/log.c \
	src/ledger/open.c \
	src/ledger/schema.c \
	src/ledger/state_db.c \
	src/ledger/token.c \
	src/ledger/waiver_store.c

libsumsight_a_SOURCES += \
	src/intake/copy.c \
	src/intake/copy.h \
	src/intake/count_rules.c \
	src/intake/dedupe.c \
	src/intake/deliver.c \
	src/intake/destination.h \
	src/intake/download.c \
	src/intake/gaps.c \
	src/intake/handler.c \
	src/intake/import.c \
	src/intake/kept.c \
	src/intake/listing.c \
	src/intake/losses.c \
	src/intake/marker.c \
	src/intake/notices.c \
	src/intake/notifications.c \
	src/intake/outcome.c \
	src/intake/plan.c \
	src/intake/ready.c \
	src/intake/record.c \
	src/intake/recover.c \
	src/intake/renames.c \
	src/intake/repeats.c \
	src/intake/roles.c \
	src/intake/run.c \
	src/intake/search.c \
	src/intake/source.c \
	src/intake/source.h \
	src/intake/split.c \
	src/intake/staging.c \
	src/intake/state.h \
	src/intake/store_checksums.c \
	src/intake/take.c \
	src/copy/attributes.c \
	src/copy/copier.c \
	src/copy/folders.c \
	src/copy/heads.c \
	src/copy/items.c \
	src/copy/leftovers.c \
	src/copy/links.c \
	src/copy/lists.c \
	src/copy/place.c \
	src/copy/plan.c \
	src/copy/read.c \
	src/copy/repair.c \
	src/copy/replica.c \
	src/copy/reread.c \
	src/copy/state.h \
	src/copy/verdicts.c \
	src/transfer/destination.c \
	src/transfer/staging.c \
	src/intake/times.c \
	src/intake/unchanged.c

libsumsight_a_SOURCES += \
	src/rows/affinity.c \
	src/rows/affinity.h \
	src/rows/apply.c \
	src/rows/batch.h \
	src/rows/cells.c \
	src/rows/change_writer.c \
	src/rows/changes.c \
	src/rows/checksum.c \
	src/rows/checksum_spec.c \
	src/rows/checksum_spec.h \
	src/rows/columns.c \
	src/rows/columns.h \
	src/rows/comparison.h \
	src/rows/database_name.c \
	src/rows/date.c \
	src/rows/differences.c \
	src/rows/differences.h \
	src/rows/entry.h \
	src/rows/entry_batch.c \
	src/rows/entry_batch.h \
	src/rows/floating.c \
	src/rows/floating.h \
	src/rows/join.c \
	src/rows/join.h \
	src/rows/number.c \
	src/rows/quick_buffer.h \
	src/rows/retry.c \
	src/rows/side.c \
	src/rows/side.h \
	src/rows/sink.c \
	src/rows/spool.c \
	src/rows/spool.h \
	src/rows/sql_value.c \
	src/rows/sql_value.h \
	src/rows/state.c \
	src/rows/state.h \
	src/rows/state_rotation.c \
	src/rows/target.c \
	src/rows/target.h \
	src/rows/target_read.c \
	src/rows/target_schema.c \
	src/rows/target_write.c \
	src/rows/value.c \
	src/rows/value.h \
	src/rows/window.c \
	src/rows/window.h

libsumsight_a_SOURCES += \
	src/content/blocks.c \
	src/content/blocks.h \
	src/content/cells.c \
	src/content/content.c \
	src/content/csv.c \
	src/content/difference.c \
	src/content/guess.c \
	src/content/hex.c \
	src/content/json_lines.c \
	src/content/lines.c \
	src/content/schema.c \
	src/content/search.c \
	src/content/state.h \
	src/content/window.c

libsumsight_a_SOURCES += \
	src/parquet/element.c \
	src/parquet/footer.c \
	src/parquet/footer.h \
	src/parquet/pages.c \
	src/parquet/schema.c \
	src/parquet/thrift.c \
	src/parquet/thrift.h

libsumsight_a_SOURCES += \
	src/records/body.c \
	src/records/body.h \
	src/records/counter.c \
	src/records/ending.c \
	src/records/ending.h \
	src/records/first_row.c \
	src/records/format.c \
	src/records/head.c \
	src/records/head.h \
	src/records/json_records.c \
	src/records/json_records.h \
	src/records/preamble.c \
	src/records/sample.c \
	src/records/sample.h \
	src/records/scan/avx2.c \
	src/records/scan/avx512.c \
	src/records/scan/line_scan.c \
	src/records/scan/line_scan.h \
	src/records/scan/portable.c \
	src/records/scan/template.h \
	src/records/scan/x86.h \
	src/records/trailer.c \
	src/records/trailer.h \
	src/records/trailer_text.c \
	src/records/wide_text.c \
	src/records/wide_text.h

sumsight_SOURCES = \
	src/cli/batch.c \
	src/cli/browse.c \
	src/cli/cli.h \
	src/cli/compare.c \
	src/cli/copy.c \
	src/cli/diff.c \
	src/cli/history.c \
	src/cli/intake.c \
	src/cli/ledger.c \
	src/cli/ledger_print.c \
	src/cli/ledger_print.h \
	src/cli/main.c \
	src/cli/manifest.c \
	src/cli/merge.c \
	src/cli/options.c \
	src/cli/outputs.c \
	src/cli/progress_line.c \
	src/cli/recording.c \
	src/cli/recording.h \
	src/cli/refresh.c \
	src/cli/rows.c \
	src/cli/server_options.c \
	src/cli/sign_off.c \
	src/cli/target_archives.c \
	src/cli/targets.c \
	src/cli/verify.c \
	src/cli/verify_options.c \
	src/cli/waive.c

sumsight_SOURCES += \
	tui/abbreviate.c \
	tui/abbreviate.h \
	tui/browser.h \
	tui/command.c \
	tui/command.h \
	tui/comparison.c \
	tui/complete.c \
	tui/copy.h \
	tui/copy_dialog.c \
	tui/copy_outcome.c \
	tui/copy_prompt.c \
	tui/copy_run.c \
	tui/cursor.c \
	tui/deliveries.c \
	tui/delivery.c \
	tui/delivery.h \
	tui/destination.c \
	tui/destination.h \
	tui/dialog.c \
	tui/dialog.h \
	tui/download.c \
	tui/download_plan.c \
	tui/download_plan.h \
	tui/draw.c \
	tui/draw.h \
	tui/draw_details.c \
	tui/draw_dialog.c \
	tui/draw_groups.c \
	tui/draw_list.c \
	tui/draw_state.c \
	tui/export.c \
	tui/export.h \
	tui/export_dialog.c \
	tui/export_draw.c \
	tui/export_form.c \
	tui/export_form.h \
	tui/export_manifest.c \
	tui/export_name.c \
	tui/export_preview.c \
	tui/extent.c \
	tui/extent.h \
	tui/external.c \
	tui/external.h \
	tui/folds.c \
	tui/form.c \
	tui/form.h \
	tui/given_digests.c \
	tui/go_to.c \
	tui/help.c \
	tui/history.h \
	tui/history_dialog.c \
	tui/history_draw.c \
	tui/history_recall.c \
	tui/history_record.c \
	tui/inner_delivery.c \
	tui/job.c \
	tui/job.h \
	tui/key_bar.c \
	tui/keys.c \
	tui/keys.h \
	tui/ledger.h \
	tui/ledger_marks.c \
	tui/ledger_record.c \
	tui/list_changes.c \
	tui/list_changes.h \
	tui/list_columns.c \
	tui/list_columns.h \
	tui/list_refresh.c \
	tui/loop.c \
	tui/marks.c \
	tui/mend.c \
	tui/mounts.c \
	tui/navigate.c \
	tui/navigate.h \
	tui/paint.c \
	tui/paint.h \
	tui/paste.c \
	tui/paste.h \
	tui/paste_list.c \
	tui/preview.c \
	tui/problems.c \
	tui/quit.c \
	tui/recheck.c \
	tui/recheck.h \
	tui/reconfigure.c \
	tui/reconfigure.h \
	tui/resend.c \
	tui/resend.h \
	tui/resume.c \
	tui/row_filter.c \
	tui/row_list.c \
	tui/row_list.h \
	tui/rows_draw.c \
	tui/rows_form.c \
	tui/rows_form.h \
	tui/rows_jobs.c \
	tui/rows_request.c \
	tui/rows_results.c \
	tui/search.c \
	tui/sign_off.c \
	tui/table_info.c \
	tui/table_info.h \
	tui/table_info_draw.c \
	tui/terminal.c \
	tui/terminal.h \
	tui/typed.c \
	tui/view.c \
	tui/view.h \
	tui/viewer.c \
	tui/viewer.h \
	tui/viewer_draw.c \
	tui/viewer_evidence.c \
	tui/viewer_keys.c \
	tui/viewer_window.c \
	tui/waive.c \
	tui/watch.c \
	tui/watch.h

check_PROGRAMS = tests/tools/slowfs tests/tools/badfs tests/tools/bare_kernel tests/unit/lanes_test
check_PROGRAMS += tests/unit/judge_test tests/unit/content_test tests/unit/break_even_test tests/tools/faulty_sumsight
check_PROGRAMS += tests/unit/records_test tests/tools/relay
tests_unit_records_test_LDADD = $(LDADD) $(CMOCKA_LIBS)
tests_tools_faulty_sumsight_SOURCES = $(sumsight_SOURCES) tests/tools/faults.c
tests_tools_faulty_sumsight_LDFLAGS = $(AM_LDFLAGS) -rdynamic
tests_tools_faulty_sumsight_LDADD = $(sumsight_LDADD)
tests_unit_lanes_test_LDADD = $(LDADD) $(CMOCKA_LIBS)
tests_unit_judge_test_LDADD = $(LDADD) $(CMOCKA_LIBS)
tests_unit_content_test_LDADD = $(LDADD) $(CMOCKA_LIBS)
check_PROGRAMS += tests/unit/http_test
tests_unit_http_test_LDADD = $(LDADD) $(CMOCKA_LIBS)
check_PROGRAMS += tests/unit/parquet_test
tests_unit_parquet_test_LDADD = $(LDADD) $(CMOCKA_LIBS)
tests_unit_break_even_test_LDFLAGS = $(AM_LDFLAGS) -Wl,--wrap=clock_seconds
tests_unit_break_even_test_LDADD = $(LDADD) $(CMOCKA_LIBS)
tests_tools_relay_LDADD = -lpthread
tests_tools_slowfs_CPPFLAGS = -D_GNU_SOURCE $(FUSE_CFLAGS)
tests_tools_slowfs_LDADD = $(FUSE_LIBS)
tests_tools_badfs_CPPFLAGS = $(tests_tools_slowfs_CPPFLAGS)
tests_tools_badfs_LDADD = $(FUSE_LIBS)

EXTRA_DIST = README.md bootstrap assets

# Not in EXTRA_DIST, which would also take the build folder's tests/ with its objects.
dist-hook:
	cp -Rf $(srcdir)/tests $(distdir)
	cd $(distdir)/tests && rm -f $(check_PROGRAMS:tests/%=%) && find . \( -name '*.o' -o -name .deps \
	    -o -name .dirstamp -o -name __pycache__ \) -prune -exec rm -rf {} +

dist_man_MANS = assets/sumsight.1
doc_DATA = \
	assets/docs/accepting.md \
	assets/docs/archives.md \
	assets/docs/browser.md \
	assets/docs/buckets.md \
	assets/docs/changelog.md \
	assets/docs/completeness.md \
	assets/docs/diff.md \
	assets/docs/formats.md \
	assets/docs/history.md \
	assets/docs/intake.md \
	assets/docs/ledger.md \
	assets/docs/limits.md \
	assets/docs/manifest.md \
	assets/docs/migrating.md \
	assets/docs/performance.md \
	assets/docs/reports.md \
	assets/docs/resends.md \
	assets/docs/rows.md \
	assets/docs/shards.md \
	assets/docs/spot-checks.md \
	assets/docs/vendors.md \
	assets/docs/verify.md \
	assets/docs/viewer.md

bashdir = $(datadir)/bash-completion/completions
zshdir = $(datadir)/zsh/site-functions
fishdir = $(datadir)/fish/vendor_completions.d
bash_DATA = assets/completions/sumsight.bash
zsh_DATA = assets/completions/_sumsight
fish_DATA = assets/completions/sumsight.fish

.PHONY: deb generated
deb:
	$(srcdir)/assets/tools/make-deb $(srcdir) $(VERSION)

# After a change to an option or to the screen.
generated: sumsight
	$(PYTHON) -B $(srcdir)/assets/tools/describe.py ./sumsight $(srcdir)/assets
	SUMSIGHT_BUILD='$(abs_builddir)' $(PYTHON) -B $(srcdir)/assets/tools/screenshot.py

# PYTEST_FLAGS="-k browser" picks tests.
check-local: sumsight $(check_PROGRAMS)
	SUMSIGHT_BUILD='$(abs_builddir)' $(PYTHON) -B -m pytest -c $(srcdir)/tests/pytest.ini $(srcdir)/tests $(PYTEST_FLAGS)
