/* The named formats. named.h explains the columns. */
#include "named.h"

#define DESCRIPTOR (FORMAT_DIGESTS_OPTIONAL | FORMAT_ALWAYS_LIST)
#define S3_SKIPPED_KEYS \
    "Owner /Name /ListBucketResult/Name /ListVersionsResult/Name /Prefix /ListBucketResult/Prefix " \
    "/ListVersionsResult/Prefix CommonPrefixes StartAfter Marker KeyMarker ContinuationToken " \
    "ResponseMetadata " \
    "ChecksumAlgorithm ChecksumType VersionId UserMetadata"
#define GCS_SKIPPED_KEYS \
    "id etag url selfLink mediaLink acl owner customerEncryption decryption_key_hash_sha256 " \
    "contentDisposition " \
    "content_disposition prefixes"

const struct named_format named_formats[] = {
    {
        .name = "Media Hash List",
        .head_mark = "<hashlist",
        .marks = "hashlist !hashlist/hash/#text",
        /* The digests of folders, and facts about the copying. */
        .skipped = "directoryhash roothash ignore creatorinfo processinfo metadata",
        .renamed = "hashlist=item hashes=item hash=item hashdate=item references=item hashlistreference=item "
                   "c4=sha512",
        .reshape = mhl_reshape,
    },
    {
        .name = "ASC MHL chain",
        .head_mark = "<ascmhldirectory",
        .marks = "ascmhldirectory",
        .renamed = "c4=sha512",
        .flags = FORMAT_ALWAYS_LIST,
        .reshape = mhl_chain_reshape,
    },
    {
        .name = "OCFL inventory",
        .head_mark = "\"digestAlgorithm\"",
        .marks = "digestAlgorithm type=ocfl.io|#name=inventory.json head|versions",
        .reshape = ocfl_reshape,
    },
    {
        .name = "STAC",
        .head_mark = "\"stac_version\"",
        .marks = "stac_version",
        .skipped = "links stac_extensions", /* they lead to other catalogues */
        .reshape = stac_reshape,
    },
    {
        .name = "sumsight report",
        .marks = "checks/sidecar|summary/bytes_read path|command status|version !files/*",
        .flags = FORMAT_DIGESTS_OPTIONAL,
        .reshape = report_reshape,
    },

    /* Object stores and their exports. */
    {
        .name = "S3 Inventory manifest",
        .marks = "sourceBucket fileSchema files",
        .skipped = "/fileSchema",
        .flags = FORMAT_ALWAYS_LIST,
    },
    {
        .name = "S3 listing",
        .marks = "Contents/Key|ListBucketResult Contents/ETag|ListBucketResult",
        .records = "Contents",
        .skipped = S3_SKIPPED_KEYS,
        .flags = FORMAT_ALWAYS_LIST | FORMAT_URL_ENCODED,
    },
    {
        .name = "S3 version listing",
        .marks = "Versions/IsLatest|DeleteMarkers/IsLatest|ListVersionsResult "
                 "Versions/Key|DeleteMarkers/Key|ListVersionsResult",
        .records = "Versions Version DeleteMarkers DeleteMarker",
        .former = "IsLatest=false",
        .skipped = S3_SKIPPED_KEYS,
        .flags = FORMAT_ALWAYS_LIST | FORMAT_URL_ENCODED,
        .reshape = s3_versions_reshape,
    },
    {
        .name = "S3 object metadata",
        .marks =
            "ObjectSize|ContentLength|Checksum/ChecksumType|Checksum/ChecksumSHA256|Checksum/ChecksumSHA1|"
            "Checksum/ChecksumCRC32|Checksum/ChecksumCRC32C ETag|Checksum "
            "LastModified|ObjectParts|Checksum|AcceptRanges",
        .skipped = "ObjectParts ResponseMetadata SSECustomerKeyMD5 SSEKMSKeyId PartsCount ContentDisposition "
                   "WebsiteRedirectLocation",
        .reshape = s3_object_reshape,
    },
    {
        .name = "Google Cloud Storage listing",
        .marks = "kind=storage#object|items/kind=storage#object|storage_url=gs:// kind|items/kind|bucket "
                 "kind|items/kind|name",
        .records = "/ /items",
        .former = "timeDeleted|noncurrent_time|softDeleteTime|soft_delete_time",
        .skipped = GCS_SKIPPED_KEYS " metadata custom_fields storage_url",
        .renamed = "name=path",
        .flags = FORMAT_ALWAYS_LIST,
        .reshape = gcs_reshape,
    },
    {
        .name = "Google Cloud Storage listing", /* from gcloud storage ls --json */
        .marks = "metadata/kind=storage#object url",
        .records = "/metadata",
        .former = "timeDeleted|softDeleteTime",
        .skipped = GCS_SKIPPED_KEYS " metadata/metadata",
        .renamed = "name=path",
        .flags = FORMAT_ALWAYS_LIST,
        .reshape = gcs_reshape,
    },
    {
        .name = "Azure blob listing",
        .marks = "EnumerationResults/Blobs|properties/blobType=Blob|blob_type=Blob EnumerationResults|name",
        .records = "Blob /",
        .former = "Deleted=true|Snapshot|VersionId|version_id Deleted=true|Snapshot|!IsCurrentVersion=true "
                  "Deleted=true|Snapshot|!is_current_version=true",
        .skipped =
            "etag metadata tags copy CopySource Url Content-CRC64 Content-Disposition contentDisposition "
            "container "
            "CustomerProvidedKeySha256 encryptionKeySha256 encryption_key_sha256 "
            "/EnumerationResults/ServiceEndpoint /EnumerationResults/ContainerName Prefix BlobPrefix Marker",
        .renamed = "name=path ResourceType=kind",
        .flags = FORMAT_ALWAYS_LIST | FORMAT_URL_ENCODED,
    },
    {
        .name = "DynamoDB export",
        .marks = "dataFileS3Key",
        .records = "/",
        .renamed = "dataFileS3Key=path",
        .flags = FORMAT_ALWAYS_LIST,
    },
    {
        .name = "DynamoDB export summary",
        .marks = "manifestFilesS3Key exportArn|tableArn",
        .flags = DESCRIPTOR,
        .reshape = dynamodb_summary_reshape,
    },
    {
        .name = "Redshift manifest",
        .head_mark = "\"mandatory\"",
        .marks = "entries/url=s3://",
        .records = "/entries",
        .skipped = "/schema/elements /author/name /author/version mandatory",
        .renamed = "entries/url=path",
        .flags = DESCRIPTOR,
        .reshape = redshift_reshape,
    },
    {
        .name = "rclone listing",
        .marks = "Path IsDir ModTime|Hashes|Name",
        .records = "/",
        .skipped = "ID OrigID Encrypted EncryptedPath",
        .flags = FORMAT_ALWAYS_LIST,
        .reshape = rclone_reshape,
    },
    {
        .name = "Hugging Face listing",
        .marks = "siblings/rfilename|oid|blob_id siblings|path siblings|type=file|blob_id",
        .flags = FORMAT_ALWAYS_LIST,
        .reshape = hugging_face_reshape,
    },
    {
        .name = "DVC",
        .marks = "outs/path|stages/*/outs/path|stages/*/deps/path|*/outs/md5 outs|stages/*/cmd|*/cmd",
        .flags = DESCRIPTOR,
        .reshape = dvc_reshape,
    },

    /* Descriptors of datasets. */
    {
        .name = "Frictionless data package",
        .marks = "resources resources/path|resources/url|resources/data|!resources/* "
                 "#name=datapackage|#name=.package.|profile=data-package|$schema=datapackage",
        .skipped = "stats/fields",
        .renamed = "hashing=algorithm",
        .flags = DESCRIPTOR,
        .reshape = frictionless_reshape,
    },
    {
        .name = "Frictionless data resource",
        .marks = "path|data #name=dataresource|#name=.resource.|profile=data-resource|$schema=dataresource",
        .skipped = "stats/fields",
        .renamed = "hashing=algorithm",
        .flags = DESCRIPTOR,
        .reshape = frictionless_reshape,
    },
    {
        .name = "RO-Crate",
        .head_mark = "\"https://w3id.org/ro/crate",
        .marks = "@graph @context=w3id.org/ro/crate|#name=ro-crate-metadata",
        .flags = DESCRIPTOR | FORMAT_URL_ENCODED,
        .reshape = ro_crate_reshape,
    },
    {
        .name = "Croissant",
        .head_mark = "\"http://mlcommons.org/",
        .marks =
            "@context=mlcommons.org/|conformsTo=mlcommons.org/croissant distribution|@graph/@type=FileObject",
        .flags = DESCRIPTOR | FORMAT_URL_ENCODED,
        .reshape = croissant_reshape,
    },
    {
        .name = "Dataverse dataset",
        .head_mark = "\"versionState\"",
        .marks =
            "dataFile/filename|files/dataFile/filename|data/dataFile/filename|*/files/dataFile/filename|"
            "data/*/files/dataFile/filename label|files/label|data/label|*/files/label|data/*/files/label",
        .flags = FORMAT_ALWAYS_LIST,
        .reshape = dataverse_reshape,
    },

    /* Archives and download sites. */
    {
        .name = "Metalink",
        .head_mark = "<metalink",
        .marks = "metalink",
        .flags = DESCRIPTOR,
        .reshape = metalink_reshape,
    },
    {
        .name = "PDS4 label",
        .head_mark = "<Product_",
        .marks = "#xmlns=pds.nasa.gov/pds4 */Identification_Area|*/*/File/file_name|*/*/Document_File",
        .flags = DESCRIPTOR,
        .reshape = pds_reshape,
    },
    /* An archive keeps these from earlier stages too, so they are lists only if they lead to files. */
    {
        .name = "METS",
        .head_mark = "<mets",
        .marks = "mets/fileSec|mets/amdSec|mets/mdSec",
        .flags = FORMAT_URL_ENCODED,
        .reshape = mets_reshape,
    },
    {
        .name = "PREMIS",
        .head_mark = "<premis",
        .marks = "premis/object|object/objectCharacteristics",
        .flags = FORMAT_URL_ENCODED,
        .reshape = premis_reshape,
    },
    {
        .name = "signed XML",
        .marks = "#xmlns=www.w3.org/2000/09/xmldsig",
        .skipped = "Signature", /* its digests are of canonical XML, and its names are of keys */
    },
};

const size_t named_format_count = COUNT(named_formats);
