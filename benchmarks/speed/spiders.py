"""Scrapy spiders that only save pages: python spiders.py extractor|xpath FOLDER URL…"""

import hashlib
import sys
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import urlsplit

import scrapy
from scrapy.crawler import CrawlerProcess
from scrapy.http import HtmlResponse, Response
from scrapy.linkextractors import IGNORED_EXTENSIONS, LinkExtractor

KIND, FOLDER, *SEEDS = sys.argv[1:]
ORIGINS = tuple(f"http://{urlsplit(seed).netloc}/" for seed in SEEDS)
IGNORED = tuple(f".{extension}" for extension in IGNORED_EXTENSIONS)


class Saver(scrapy.Spider):
    name = "saver"
    start_urls = SEEDS

    def __init__(self) -> None:
        super().__init__()
        self._extractor = LinkExtractor()
        self._seen = set(SEEDS)

    def parse(self, response: Response) -> Iterator[scrapy.Request]:
        Path(FOLDER, hashlib.sha1(response.url.encode()).hexdigest()).write_bytes(response.body)
        if isinstance(response, HtmlResponse):
            links = (
                self._by_extractor(response) if KIND == "extractor" else self._by_xpath(response)
            )
            yield from (scrapy.Request(url) for url in links if url.startswith(ORIGINS))

    def _by_extractor(self, response: HtmlResponse) -> Iterator[str]:
        return (link.url for link in self._extractor.extract_links(response))

    def _by_xpath(self, response: HtmlResponse) -> Iterator[str]:
        references = {each.partition("#")[0] for each in response.xpath("//a/@href").getall()}
        for url in map(response.urljoin, references):
            if url not in self._seen and not url.endswith(IGNORED):
                self._seen.add(url)
                yield url


process = CrawlerProcess(
    {
        "CONCURRENT_REQUESTS": 32,
        "DOWNLOAD_DELAY": 0,
        "COOKIES_ENABLED": False,
        "REDIRECT_ENABLED": False,  # or a page could lead it off loopback
        "METAREFRESH_ENABLED": False,
        "TELNETCONSOLE_ENABLED": False,
        "LOG_LEVEL": "ERROR",
    }
)
process.crawl(Saver)
process.start()
