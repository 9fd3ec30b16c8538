"""Every setting, its default, and how `netcopy.toml` and the environment override it."""

import difflib
import json
import os
import re
import sys
import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, get_args, get_origin

import msgspec
from msgspec import Meta, Struct

from netcopy.errors import NetcopyError

MB = 1_000_000
HOUR = 3600.0
DAY = 24 * HOUR

Count = Annotated[int, Meta(ge=1, le=2**53)]
Seconds = Annotated[float, Meta(gt=0, le=3650 * DAY)]
Gap = Annotated[float, Meta(ge=0, le=DAY)]
Days = Annotated[int, Meta(ge=1, le=36500)]
Share = Annotated[float, Meta(ge=0, le=1)]
Weight = Annotated[float, Meta(ge=1, le=100)]  # in mentions as plain text
# Goes into a header as it is: printable ASCII, without the brackets that would end the comment.
Contact = Annotated[str, Meta(pattern=r"\A[ -'*-~]*\Z", max_length=200)]
OcrLanguage = Annotated[str, Meta(pattern=r"\A\w[\w/]*\Z")]
LABEL_PATTERN = r"\A[\w.-]{0,60}\Z"

# fmt: off
_UNREADABLE_EXTENSIONS = (
    "7z", "apk", "avi", "avif", "bin", "bmp", "bz2", "css", "deb", "dmg", "eot", "exe",
    "flac", "gif", "gz", "ico", "iso", "jar", "jpeg", "jpg", "mkv", "mov", "mp3", "mp4", "msi",
    "ogg", "otf", "png", "rar", "rpm", "svg", "tar", "tgz", "tif", "tiff", "ttf", "wasm", "wav",
    "webm", "webp", "whl", "woff", "woff2", "xz", "zip", "zst",
)
_READABLE_TYPES = (
    "text/html", "application/xhtml+xml", "text/plain", "text/markdown", "text/csv",
    "application/pdf", "application/rtf", "application/epub+zip", "application/msword",
    "application/vnd.ms-excel", "application/vnd.ms-powerpoint",
    "application/vnd.openxmlformats-officedocument.*", "application/vnd.oasis.opendocument.*",
)
# fmt: on
_SEARCH_ENGINE_NETWORKS = ("66.249.64.0/19", "40.77.167.0/24", "157.55.39.0/24", "207.46.13.0/24")


class CrawlerSettings(Struct, frozen=True):
    contact: Contact = ""
    label: Annotated[str, Meta(pattern=LABEL_PATTERN)] = ""
    delay: Gap = 1.0
    address_gap: Gap = 0.25
    network_gap: Gap = 0.05
    asn_database: str = ""
    site_bytes_per_second: Count | None = None
    concurrent_hosts: Annotated[int, Meta(ge=1, le=4000)] = 400
    lease: Annotated[float, Meta(ge=2, le=HOUR)] = 10.0
    timeout: Seconds = 30.0
    max_page_bytes: Count = 32 * MB
    max_redirects: Annotated[int, Meta(ge=0, le=100)] = 10
    max_url_length: Count = 2048
    max_seed_pages: Count = 100_000
    max_site_pages: Count | None = None
    max_site_bytes: Count | None = None
    max_total_pages: Count | None = None
    max_hosts: Count | None = None
    media_types: tuple[str, ...] = _READABLE_TYPES
    skip_extensions: tuple[str, ...] = _UNREADABLE_EXTENSIONS
    blocklist: tuple[str, ...] = ()
    drop_parameters: tuple[str, ...] = ()
    trap_patience: Count = 100
    proxy: str = ""
    ca_file: str = ""
    folders: tuple[str, ...] = ()
    folder_interval: Seconds = 600.0


class RenderingSettings(Struct, frozen=True):
    browser: str = ""
    browsers: Annotated[int, Meta(ge=1, le=64)] = 2
    timeout: Seconds = 20.0
    max_requests: Count = 200


class RevisitSettings(Struct, frozen=True):
    policy: Literal["uniform", "proportional", "tiered"] = "tiered"
    interval: Seconds = 18 * HOUR
    shortest: Seconds = 6 * HOUR
    longest: Seconds = 28 * DAY
    major_change: Share = 0.3


class IndexerSettings(Struct, frozen=True):
    batch_pages: Count = 250
    batch_bytes: Count = 16 * MB
    duplicate_likeness: Share = 0.9
    ocr: bool = True
    ocr_languages: tuple[OcrLanguage, ...] = ("eng",)


class EmbedderSettings(Struct, frozen=True):
    model: Annotated[str, Meta(min_length=1)] = "Xenova/all-MiniLM-L6-v2"
    languages: tuple[str, ...] = ("en",)

    @property
    def is_on(self) -> bool:
        return self.model.strip().lower() != "none"


class RankingSettings(Struct, frozen=True):
    top_weight: Weight = 2.6
    second_weight: Weight = 2.2
    third_weight: Weight = 1.8
    bold_weight: Weight = 1.3
    max_url_keywords: Count = 15
    primary_share: Share = 0.02
    spam_share: Share = 0.10
    max_internal_votes: Count = 500
    max_sitemap_votes: Annotated[float, Meta(ge=0, le=1e6)] = 10.0
    damping: Annotated[float, Meta(ge=0, le=0.99)] = 0.85


class StoreSettings(Struct, frozen=True):
    url: str = ""
    region: str = ""
    access_key: str = ""
    secret_key: str = ""
    machine_role: bool = False
    min_free_bytes: Annotated[int, Meta(ge=0)] = 200 * MB


class CompressorSettings(Struct, frozen=True):
    section_bytes: Count = 5 * MB
    pack_bytes: Annotated[int, Meta(ge=1, le=1000 * MB)] = 64 * MB
    level: Annotated[int, Meta(ge=1, le=19)] = 8


class ArchiverSettings(Struct, frozen=True):
    max_chain: Annotated[int, Meta(ge=1, le=1000)] = 64
    keep_versions: Annotated[int, Meta(ge=0, le=2**31)] | None = None
    keep_for: Annotated[float, Meta(gt=0, le=36500 * DAY)] | None = None


class ProctorSettings(Struct, frozen=True):
    interval: Annotated[float, Meta(ge=1, le=30 * DAY)] = 300.0
    timeout: Annotated[float, Meta(gt=0, le=100)] = 10.0
    tries: Annotated[int, Meta(ge=2, le=10)] = 3
    retry_gap: Annotated[float, Meta(ge=0, le=100)] = 2.0
    concurrent_sites: Annotated[int, Meta(ge=1, le=500)] = 100
    references: tuple[str, ...] = ()
    webhook: str = ""
    max_uptime_votes: Annotated[int, Meta(ge=0, le=100_000)] = 100
    outage_votes: Annotated[int, Meta(ge=0, le=100_000)] = 100
    window: Seconds = 90 * DAY


class NotifierSettings(Struct, frozen=True):
    quiet_time: Gap = 5.0
    max_wait: Gap = HOUR / 2
    timeout: Annotated[float, Meta(gt=0, le=600)] = 60.0
    keep_days: Days = 90


class TrackerSettings(Struct, frozen=True):
    host: str = "127.0.0.1"
    port: Annotated[int, Meta(ge=0, le=65535)] = 8471
    geoip_database: str = ""
    trusted_proxies: tuple[str, ...] = ()
    hits_per_minute: Count = 300
    max_waiting_hits: Count = 50_000
    bot_networks: tuple[str, ...] = _SEARCH_ENGINE_NETWORKS
    max_address_agents: Count = 200
    max_page_views: Count = 100
    burst_pages: Annotated[int, Meta(ge=2, le=10**6)] = 8
    burst_time: Seconds = 4.0
    minute_pages: Annotated[int, Meta(ge=2, le=10**6)] = 30
    visit_pause: Seconds = HOUR / 2
    max_visit_pages: Count = 300
    max_visit_time: Seconds = 8 * HOUR
    max_visitor_pages: Count = 20
    max_address_visitors: Count = 5
    rating_days: Days = 90
    max_share: Share = 0.1
    trap_pages: Count = 1000
    trap_ratio: Count = 100
    trap_visits: Count = 1000
    key_days: Days = 2
    keep_days: Days | None = None


class SearchSettings(Struct, frozen=True):
    log_queries: bool = False
    replica_urls: tuple[str, ...] = ()
    max_replica_lag: Seconds = 30.0
    opensearch_url: str = ""
    opensearch_ca_file: str = ""
    opensearch_shards: Annotated[int, Meta(ge=1, le=1024)] = 2
    keep_postings: bool = True


HeaderName = Annotated[str, Meta(pattern=r"\A[A-Za-z0-9_-]*\Z")]


class WebSettings(Struct, frozen=True):
    title: Annotated[str, Meta(min_length=1, max_length=60)] = "netcopy"
    address: str = "127.0.0.1"
    port: Annotated[int, Meta(ge=0, le=65535)] | None = None
    public_url: Annotated[str, Meta(pattern=r"\A(https?://[!-~]+)?\Z")] = ""
    base_path: Annotated[str, Meta(pattern=r"\A/?((?!\.)[A-Za-z0-9._~-]+(/|\Z))*\Z")] = ""
    hosts: tuple[str, ...] = ()
    private: bool = False
    trusted_proxies: tuple[str, ...] = ()
    user_header: HeaderName = ""
    groups_header: HeaderName = ""
    editor_groups: tuple[str, ...] = ()
    operator_groups: tuple[str, ...] = ()
    cors_origins: tuple[str, ...] = ()
    max_query_length: Annotated[int, Meta(ge=1, le=2000)] = 1000
    timeout: Annotated[float, Meta(ge=0.001, le=HOUR)] = 10.0
    connections: Annotated[int, Meta(ge=1, le=40)] = 6
    session_length: Seconds = 14 * DAY
    searches_per_minute: Annotated[int, Meta(ge=0)] = 600
    unlimited_clients: tuple[str, ...] = ("127.0.0.0/8", "::1")
    wrong_secrets_per_minute: Annotated[int, Meta(ge=0)] = 20

    @property
    def root_path(self) -> str:
        """What every path begins with: nothing, or a slash and no last one."""
        return f"/{self.base_path.strip('/')}".removesuffix("/")


class DatabaseSettings(Struct, frozen=True):
    url: str = ""
    programs: str = ""
    autostart: bool = True


class Settings(Struct, frozen=True):
    home: Path
    crawler: CrawlerSettings = CrawlerSettings()
    rendering: RenderingSettings = RenderingSettings()
    revisit: RevisitSettings = RevisitSettings()
    indexer: IndexerSettings = IndexerSettings()
    embedder: EmbedderSettings = EmbedderSettings()
    ranking: RankingSettings = RankingSettings()
    store: StoreSettings = StoreSettings()
    compressor: CompressorSettings = CompressorSettings()
    archiver: ArchiverSettings = ArchiverSettings()
    proctor: ProctorSettings = ProctorSettings()
    notifier: NotifierSettings = NotifierSettings()
    tracker: TrackerSettings = TrackerSettings()
    search: SearchSettings = SearchSettings()
    web: WebSettings = WebSettings()
    database: DatabaseSettings = DatabaseSettings()


SECTIONS: dict[str, type[Struct]] = {
    name: kind for name, kind in Settings.__annotations__.items() if name != "home"
}


def load(home: Path | None = None, environ: Mapping[str, str] = os.environ) -> Settings:
    """Read the settings of a home folder. The environment wins over its `netcopy.toml`."""
    home = _find_home(home, environ)
    chosen: dict[str, dict[str, Any]] = {name: {} for name in SECTIONS}
    file = home / "netcopy.toml"
    for section, table in _read_toml(file).items():
        if not isinstance(table, dict):
            raise NetcopyError(f"{file}: the setting {section} must stand in a [section]")
        if not table and section not in SECTIONS:
            raise NetcopyError(f"{file}: unknown section [{section}]")
        for key, value in table.items():
            chosen[section][key] = _check(section, key, value, source=str(file))
    for variable, text in environ.items():
        if named := re.fullmatch(r"NETCOPY_(\w+?)__(\w+)", variable):
            section, key = named[1].lower(), named[2].lower()
            chosen[section][key] = _check(section, key, text, source=variable, from_text=True)
    if url := environ.get("NETCOPY_DATABASE_URL"):
        chosen["database"]["url"] = url
    sections: dict[str, Any] = {name: SECTIONS[name](**keys) for name, keys in chosen.items()}
    return Settings(home, **sections)


def default_home() -> Path:
    """The home of a shell that has none of netcopy's variables."""
    return _usual_home(os.environ).expanduser().resolve()


def _usual_home(environ: Mapping[str, str]) -> Path:
    data = "~/Library/Application Support" if sys.platform == "darwin" else "~/.local/share"
    return Path(environ.get("XDG_DATA_HOME") or data) / "netcopy"


def _find_home(given: Path | None, environ: Mapping[str, str]) -> Path:
    if given is None and environ.get("NETCOPY_HOME"):
        given = Path(environ["NETCOPY_HOME"])
    if given is None:
        given = _usual_home(environ)
    try:
        home = given.expanduser().resolve()
    except RuntimeError:
        raise NetcopyError(f"cannot find the home {given}: there is no such user") from None
    if home.exists() and not home.is_dir():
        raise NetcopyError(f"the home {home} is a file, not a folder")
    if (home / "netcopy" / "__init__.py").exists():
        raise NetcopyError(
            f"{home} is a source checkout, and pages would be saved among its code; "
            "choose another folder with --home or NETCOPY_HOME"
        )
    return home


def _read_toml(file: Path) -> dict[str, Any]:
    try:
        raw = file.read_bytes()
        return tomllib.loads(raw.decode(json.detect_encoding(raw)))  # PowerShell saves UTF-16
    except FileNotFoundError:
        return {}
    except (OSError, ValueError) as error:
        raise NetcopyError(f"cannot read {file}: {error}") from None
    except RecursionError:
        raise NetcopyError(f"cannot read {file}: its lists or tables nest too deeply") from None


def _check(section: str, key: str, value: Any, *, source: str, from_text: bool = False) -> Any:
    name = f"{section}.{key}"
    kind = SECTIONS[section].__annotations__.get(key) if section in SECTIONS else None
    if kind is None:
        close = difflib.get_close_matches(name, names(), n=1)
        hint = f"; did you mean {close[0]}?" if close else ""
        raise NetcopyError(f"{source}: unknown setting {name}{hint}")
    origin: object = get_origin(kind)
    try:
        if from_text and origin is tuple:
            value = json.loads(value)
    except (ValueError, RecursionError):
        raise NetcopyError(f'{source}: {name} must be a JSON list, such as ["a", "b"]') from None
    try:
        return msgspec.convert(value, kind, strict=not from_text)
    except (msgspec.ValidationError, UnicodeError) as error:
        why = "use printable ASCII, without round brackets" if kind == Contact else str(error)
        if origin is Literal:
            why = f"choose one of {', '.join(get_args(kind))}"
        raise NetcopyError(f"{source}: invalid setting {name}: {why}") from None


def names() -> Iterable[str]:
    """Every setting, as `section.key`."""
    return [f"{name}.{key}" for name, kind in SECTIONS.items() for key in kind.__struct_fields__]
