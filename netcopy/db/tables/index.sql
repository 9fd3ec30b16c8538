-- The index. All of it is derived from the store, and `netcopy reindex` builds it anew. Indexers
-- analyse pages side by side and write them one batch at a time, under lock_index().

-- Pages that may differ from what the index holds. A page can stand here twice, which spares the
-- crawler from ever waiting for an indexer's row.
CREATE TABLE ready_to_parse (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    page_id bigint NOT NULL,
    queued_at timestamptz NOT NULL DEFAULT now(),
    holder integer,  -- a bot
    leased_until timestamptz,
    attempts smallint NOT NULL DEFAULT 0  -- claims that were never finished
);

-- A row says that something happened which votes, anchor text or templates may depend on.
CREATE TABLE ready_to_rank (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    for_restrictions boolean NOT NULL DEFAULT false  -- it was a change in who may see what
);

-- The state of the index as a whole.
CREATE TABLE corpus (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    build_config text,  -- the format, stemmers and settings that the index was built with
    generation integer NOT NULL DEFAULT 0,  -- moves when words are deleted, or a rebuild starts
    dead_documents bigint NOT NULL DEFAULT 0,  -- since all segments were last marked stale
    documents_mined integer NOT NULL DEFAULT 0,  -- when associations were last mined
    purged boolean NOT NULL DEFAULT false,  -- the lexicon may hold words of erased pages
    rank_after timestamptz NOT NULL DEFAULT now(),
    compacted_through integer NOT NULL DEFAULT 0,  -- the newest document at the last compaction
    settled boolean NOT NULL DEFAULT true,  -- the last ranking put nothing off
    counted_documents bigint NOT NULL DEFAULT 0  -- those with counts in place of postings
);
INSERT INTO corpus DEFAULT VALUES;

-- The languages that PostgreSQL stems, and how many documents each has. Pages in any other language
-- are stemmed as English.
CREATE TABLE language (
    code text PRIMARY KEY,
    stemmer text NOT NULL,  -- a dictionary that stems every word
    stop_list text NOT NULL,  -- one that rejects stop words
    documents bigint NOT NULL DEFAULT 0
) WITH (fillfactor = 20);

DO $$
DECLARE
    code text;
    name text;
BEGIN
    FOR code, name IN SELECT * FROM jsonb_each_text('{
        "ar": "arabic", "ca": "catalan", "da": "danish", "de": "german", "el": "greek",
        "en": "english", "es": "spanish", "eu": "basque", "fi": "finnish", "fr": "french",
        "ga": "irish", "hi": "hindi", "hu": "hungarian", "hy": "armenian", "id": "indonesian",
        "it": "italian", "lt": "lithuanian", "ne": "nepali", "nl": "dutch", "no": "norwegian",
        "pt": "portuguese", "ro": "romanian", "ru": "russian", "sr": "serbian", "sv": "swedish",
        "ta": "tamil", "tr": "turkish", "yi": "yiddish"}')
    LOOP
        EXECUTE format('CREATE TEXT SEARCH DICTIONARY %I (TEMPLATE = snowball, LANGUAGE = %L)',
                       name, name);
        INSERT INTO language
        VALUES (code, 'netcopy_private.' || name, format('pg_catalog.%s_stem', name));
    END LOOP;
END $$;

-- The lexicon. A term is a hash of a stem (search/stemming.sql), so it needs no table. A word is
-- one spelling of a term, and its id is the term plus the spelling's number, from 1 to 63. An
-- identifier is its own stem and has the number 0. Those are so many that only the prominent ones
-- are listed.
CREATE TABLE word (
    id bigint NOT NULL,
    stopword boolean NOT NULL,
    spelling text COLLATE "C" NOT NULL,
    without_accents text COLLATE "C",  -- NULL if it has none
    language text COLLATE "C" NOT NULL  -- empty for an identifier
);
CREATE INDEX ON word (id);
-- With the length first, one index serves words, prefixes and typos. See search/term_lookup.sql.
CREATE INDEX word_by_length
    ON word (length(coalesce(without_accents, spelling)), coalesce(without_accents, spelling));

-- The long words of languages that join words into compounds, by their runs of four letters.
CREATE TABLE compound (word_id bigint NOT NULL, plain text COLLATE "C" NOT NULL, grams text[]);
CREATE INDEX ON compound USING gin (grams) WITH (fastupdate = off);

-- WordNet's words, which spelling correction leaves alone. Those with one initial make a row.
CREATE TABLE dictionary (initial text PRIMARY KEY, words text NOT NULL);  -- each between spaces

-- What the indexer made of a page's current version. A page that is indexed again gets a new id,
-- so that its old postings lead nowhere.
CREATE TABLE document (
    id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    page_id bigint NOT NULL UNIQUE,
    version_id bigint NOT NULL,
    site_id bigint NOT NULL,
    verdict text NOT NULL CHECK (verdict IN ('indexed', 'excluded', 'failed')),
    reason text CHECK (reason IS NOT NULL OR verdict = 'indexed'),  -- or what of it was not read
    title text,
    language text,  -- declared, or else guessed
    stemmed_as text,
    length real,  -- in words that are not stop words
    links integer NOT NULL DEFAULT 0,  -- distinct targets
    canonical_key uuid,
    original_id bigint,  -- the page that this one is a near-duplicate of
    is_listing boolean NOT NULL DEFAULT false,  -- of source code
    version_at timestamptz,  -- when the page last changed
    expires_at timestamptz,  -- by unavailable_after
    filetype text,
    published_at timestamptz,  -- as the page or a feed says
    dated_at timestamptz,  -- that, or else its last change
    unversioned_key uuid,  -- of its URL less the version, if it is a page of versioned docs
    docs_version text,  -- such as v2 or latest
    version_rank integer,  -- 0 for the current one; these two are NULL while it has no other
    current_id bigint,  -- that one's page
    selectors jsonb  -- its seed's --keep and --drop, when it was indexed
);
CREATE INDEX ON document (filetype) INCLUDE (id);
CREATE INDEX ON document (dated_at) INCLUDE (id);
CREATE INDEX ON document (unversioned_key) WHERE unversioned_key IS NOT NULL;
CREATE INDEX ON document (id) WHERE selectors IS NOT NULL;
CREATE INDEX ON document (expires_at) WHERE expires_at IS NOT NULL;
CREATE INDEX ON document (site_id) INCLUDE (id);
CREATE INDEX ON document (language) INCLUDE (id);
CREATE INDEX ON document (version_at) INCLUDE (id);
CREATE INDEX ON document (original_id) WHERE original_id IS NOT NULL;
CREATE INDEX ON document (canonical_key) WHERE canonical_key IS NOT NULL;

-- The pages of PDFs that are only images: the queue of OCR, and its results.
CREATE TABLE scanned_page (
    version_id bigint REFERENCES version ON DELETE CASCADE,
    number integer,
    holder integer,  -- a bot
    languages text[],  -- NULL until OCR has been tried
    text text,  -- a line for each paragraph
    error text,
    PRIMARY KEY (version_id, number)
);
CREATE INDEX ON scanned_page (version_id) WHERE languages IS NULL;

-- The forward index: an entry for each of a document's terms, sorted. See search/term_vectors.sql.
CREATE TABLE term_vector (
    document_id integer PRIMARY KEY,
    entries bigint[] NOT NULL,
    identifiers text NOT NULL,  -- the identifiers that tokenizing its text does not yield
    low_bits integer[],  -- the rest of each entry's term, while OpenSearch is in use
    is_counted boolean NOT NULL DEFAULT false  -- it has no postings; see term_counts.py
);

-- A document's passages and names, with one character for each word. See search/passages.sql.
CREATE TABLE token_stream (
    document_id integer PRIMARY KEY,
    stream bytea NOT NULL,
    bounds integer[] NOT NULL,  -- passage n has its bytes bounds[n] + 1 to bounds[n + 1]
    contexts bytea[] NOT NULL,  -- each passage's parts of identifiers, and its heading path
    passage_starts integer[] NOT NULL,  -- each one's first sentence; all are numbered from 1
    sentence_ends smallint[] NOT NULL,  -- in bytes from the start of the passage
    names bytea[] NOT NULL,  -- the title, headings and defined terms
    name_weights smallint[] NOT NULL,  -- each name's worth in percent,
    name_sizes smallint[] NOT NULL  -- and how many of its words are not numbering
);

-- Where a document's sentences lie in its text.
CREATE TABLE outline (
    document_id integer PRIMARY KEY,
    lead_sentence integer,  -- the one to show when no other matches
    own_title text NOT NULL,  -- without the site's name
    name_sentences integer[] NOT NULL,
    sentence_offsets integer[] NOT NULL,  -- in characters
    snippet_lengths smallint[] NOT NULL,  -- 0 where no snippet may start
    anchor_offsets integer[] NOT NULL,  -- from where in the text each #anchor applies
    anchors text[] NOT NULL
);

-- A document's text, in chunks of text_chunk_size() characters, so that a snippet decompresses one.
CREATE TABLE text_chunk (
    document_id integer NOT NULL,
    nth integer NOT NULL,  -- from 0
    text text NOT NULL,
    PRIMARY KEY (document_id, nth)
);

-- What a document is compared by, to detect boilerplate and near-duplicates.
CREATE TABLE signature (
    document_id integer PRIMARY KEY,
    heading integer NOT NULL,  -- checksums: of its title and first headings,
    prose integer NOT NULL,  -- of its sentences,
    heading_words integer[] NOT NULL,  -- of each word of its title and <h1>,
    subject integer NOT NULL,  -- of those words together that its prose repeats,
    blocks integer[] NOT NULL,  -- of each block of text,
    template_blocks integer[] NOT NULL,  -- and of those that were taken for boilerplate
    minhash bytea NOT NULL,  -- see indexer/dedupe/minhash.py
    buckets bigint[] NOT NULL  -- one for each LSH band; similar texts share at least one
);

-- The LSH index, of the documents that are not duplicates.
CREATE TABLE lsh_bucket (
    hash bigint NOT NULL,
    site_id bigint NOT NULL,
    subject integer NOT NULL,
    document_id integer NOT NULL
);
CREATE INDEX ON lsh_bucket (hash, site_id, subject);
CREATE INDEX ON lsh_bucket (document_id);

-- What a document is mostly about.
CREATE TABLE top_terms (
    document_id integer PRIMARY KEY,
    primary_count smallint NOT NULL,
    words bigint[] NOT NULL,  -- of its heaviest terms, of which that many at the front are primary
    names text[]  -- runs of capitalised words, in lower case
);

-- Tertiary keywords: a page on which the term is primary may also be found by the phrase.
CREATE TABLE association (
    term bigint NOT NULL,
    strength real NOT NULL,  -- up to 1
    learned boolean NOT NULL,  -- mined from the crawled pages; else from WordNet
    stems text COLLATE "C" NOT NULL,  -- of the phrase
    phrase text NOT NULL
);
CREATE INDEX ON association (stems);
CREATE INDEX ON association (term);

-- The words that have been looked up in WordNet.
CREATE TABLE thesaurus_word (word_id bigint PRIMARY KEY);

-- Boilerplate: the blocks of text that many of a site's pages repeat.
CREATE TABLE template (
    site_id bigint PRIMARY KEY,
    blocks integer[] NOT NULL,
    pages integer NOT NULL,  -- that the site had when it was made
    checked_through integer NOT NULL DEFAULT 0  -- documents up to this id agree with it
);

-- The postings of one batch of pages, or of several merged. A segment never changes once it is
-- live.
CREATE TABLE segment (
    id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    postings bigint NOT NULL,
    of_anchors boolean NOT NULL,  -- it holds what anchor text adds to the impacts
    merging_into integer,  -- that segment will replace it
    merged_through bigint,  -- NULL once it is live; until then, the last term written
    stale boolean NOT NULL DEFAULT false,  -- due to be merged, for its dead documents
    of_counts boolean NOT NULL DEFAULT false  -- see indexer/postings/term_counts.py
);

-- The inverted index. A block holds the short posting lists of several terms, or a piece of one
-- long list. Each list is in impact order. search/postings.sql decodes them.
CREATE TABLE posting_block (
    segment_id integer NOT NULL,
    nth integer NOT NULL,  -- the piece of a long list, from 0
    last_term bigint NOT NULL,
    terms bigint[] NOT NULL,  -- sorted
    ends integer[] NOT NULL,  -- term i has the postings ends[i] + 1 to ends[i + 1], in all pieces
    doc_freqs integer[] NOT NULL,  -- how many of them are not of boilerplate
    postings bigint[] NOT NULL,
    PRIMARY KEY (segment_id, last_term, nth)
);

-- A common term's postings once more, less their document ids, so that search can look documents up
-- where reading the whole list would take too long.
CREATE TABLE dense_list (
    segment_id integer REFERENCES segment ON DELETE CASCADE,
    term bigint,
    postings integer[] NOT NULL,  -- subscripted by document id; 0 for one that lacks the term
    PRIMARY KEY (segment_id, term)
);

-- All of one page's links to one target.
CREATE TABLE link (
    source_id bigint NOT NULL,  -- a page
    target_key uuid NOT NULL,
    internal boolean NOT NULL,
    follow boolean NOT NULL,
    kind text NOT NULL,
    target text,  -- NULL if it is a page's URL
    text text NOT NULL,
    words bigint[]  -- of its anchor text
);
CREATE INDEX ON link (source_id);
CREATE INDEX ON link (target_key);

-- What the links to a page give it: PageRank (votes), and the words of their anchor text.
CREATE TABLE inlink_summary (
    page_id bigint PRIMARY KEY,
    document_id integer NOT NULL,  -- the one that those words were posted for
    votes double precision NOT NULL,
    words bigint[] NOT NULL,  -- sorted, and one for each term
    prominence real[] NOT NULL
);
CREATE INDEX ON inlink_summary (votes);

-- lz4 is several times faster than the built-in compression, but a server may lack it.
DO $$
BEGIN
    ALTER TABLE token_stream
        ALTER stream SET COMPRESSION lz4, ALTER contexts SET COMPRESSION lz4,
        ALTER names SET COMPRESSION lz4;
    ALTER TABLE dense_list ALTER postings SET COMPRESSION lz4;
    ALTER TABLE dictionary ALTER words SET COMPRESSION lz4;
    ALTER TABLE outline
        ALTER sentence_offsets SET COMPRESSION lz4, ALTER snippet_lengths SET COMPRESSION lz4,
        ALTER anchors SET COMPRESSION lz4;
EXCEPTION WHEN feature_not_supported THEN
END $$;
-- The built-in one makes text a ninth smaller, and little of that is read by one search.
ALTER TABLE text_chunk ALTER text SET COMPRESSION pglz;
ALTER TABLE term_vector ALTER identifiers SET COMPRESSION pglz;
-- These are mostly hashes, which do not compress.
ALTER TABLE term_vector ALTER entries SET STORAGE EXTERNAL, ALTER low_bits SET STORAGE EXTERNAL;
ALTER TABLE posting_block
    ALTER terms SET STORAGE PLAIN, ALTER ends SET STORAGE PLAIN,
    ALTER doc_freqs SET STORAGE PLAIN, ALTER postings SET STORAGE PLAIN;
ALTER TABLE signature ALTER blocks SET STORAGE EXTERNAL, ALTER minhash SET STORAGE EXTERNAL;

-- No plan depends on what the arrays hold, and ANALYZE would spend seconds finding that out.
DO $$
DECLARE
    array_column record;
BEGIN
    FOR array_column IN
        SELECT attrelid::regclass AS relation, attname FROM pg_attribute
        WHERE attndims > 0 AND attrelid = ANY (
            '{compound, term_vector, token_stream, outline, signature, top_terms, posting_block,
              dense_list, link, inlink_summary}'::regclass[])
    LOOP
        EXECUTE format('ALTER TABLE %s ALTER %I SET STATISTICS 0',
                       array_column.relation, array_column.attname);
    END LOOP;
END $$;
