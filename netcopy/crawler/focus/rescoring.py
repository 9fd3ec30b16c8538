"""Scores stored pages again, after their seed's focus or its classifier has changed."""

from collections.abc import Sequence

from netcopy import frontier
from netcopy.crawler.focus.controller import OFF_TOPIC, FocusController, apply_link_score
from netcopy.crawler.focus.distiller import promote_hubs
from netcopy.crawler.logout_links import links_to_follow
from netcopy.crawler.scope import CrawlScope
from netcopy.crawler.stored_links import stored_pages
from netcopy.db import Connection, Queries, as_json
from netcopy.frontier.candidates import enqueue
from netcopy.frontier.tasks import Task
from netcopy.parse import reader
from netcopy.settings import Settings
from netcopy.store import Store

_queries = Queries.beside(__file__)


def rescore_seeds(
    conn: Connection, settings: Settings, scope: CrawlScope, seed_ids: Sequence[int]
) -> None:
    seeds = [scope.seeds[each] for each in seed_ids]
    focused = [seed.id for seed in seeds if seed.options.focus]
    frontier.execute(conn, _queries.adopt, (focused,))
    focus = FocusController()
    focus.load(conn, seeds)
    for batch in stored_pages(conn, Store(settings), focused):
        topics, candidates = [], []
        for page, shown in batch:
            if page.role == "page" and (scorer := focus.scorer_for(scope.seeds[page.seed_id])):
                links = links_to_follow(shown, reader.skim(*shown), scope.seeds[page.seed_id])
                task = Task(page.id, page.url, page.seed_id, depth=page.depth)
                topic, link_scores = scorer.score(task, shown, links)
                topics += [topic] if topic else []
                for link in links:
                    if candidate := scope.candidate(link, page.seed_id, page.depth + 1):
                        apply_link_score(candidate, scope, page.seed_id, link_scores.get(link))
                        candidates.append(candidate)
        enqueue(conn, candidates)
        frontier.execute(conn, _queries.record_topics, (as_json(topics),))
    hard = [seed.id for seed in seeds if seed.options.hard]
    frontier.execute(conn, _queries.exclude_unfollowed, (hard, OFF_TOPIC.reason))
    for each in {seed.options.focus for seed in seeds if seed.options.focus}:
        promote_hubs(conn, [seed.id for seed in seeds if seed.options.focus == each])
