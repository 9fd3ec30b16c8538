-- A parsed query.

-- One word of the query, however often it was typed.
CREATE TYPE query_word AS (
    spelling text,
    terms bigint[],  -- one for each language of the index that has it, or each completion
    exact_words bigint[],  -- the lexicon's words that are spelled as it was typed
    doc_freq bigint,
    postings bigint,  -- with those of boilerplate and anchor text
    bit bigint,  -- shared by the words around an OR; 0 for a word that a page need not have
    weight float8,  -- its idf, times how often it was typed
    stopword boolean,
    is_literal boolean,  -- it is in a phrase, so it has no variants and is never corrected
    before_bits bigint,  -- in a phrase, its postings must have one of these bits,
    after_bits bigint  -- and one of these; 0 if there is no such condition
);

-- One term to look for. Of the terms of one word, only the best counts in a document.
CREATE TYPE query_term AS (
    word_number integer,
    term bigint,
    next_term bigint,  -- if not NULL, the two in a row stand for the word
    bit bigint,
    weight float8,
    exact_words bigint[],  -- as of the word; for two in a row, the terms that make them needless
    retrieves boolean,  -- its postings are read; a stop word only adds to the score
    is_synonym boolean
);

-- Words that must stand in a row, or must not. `terms` and `offsets` are parallel.
CREATE TYPE phrase AS (
    or_group integer,
    negated boolean,
    in_title boolean,
    size integer,  -- in words
    terms bigint[],
    offsets integer[]
);

CREATE TYPE parsed_query AS (
    words query_word[],
    terms query_term[],
    weight float8,  -- of all words, where those around an OR count as one
    whole_weight float8,  -- the share of it that is not of the parts of a known identifier
    keywords integer,  -- how many words a page should have
    length float8,  -- with half its stop words, which tell a question from a name
    postings bigint,  -- of all its words, but for the stop words that a page need not have
    all_bits bigint,
    required_bits bigint,  -- of the words in phrases
    stopword_bits bigint,  -- 1 << n for each word n that is a stop word of a phrase, and has no bit
    phrases phrase[],
    first_phrase integer[],  -- the numbers of its words, if the query demands one
    sites text[],
    also_sites text[],  -- of `+site:`, if there is a `site:` too
    not_sites text[],
    languages text[],
    not_languages text[],
    filetypes text[],
    also_filetypes text[],  -- likewise, of `+filetype:`
    not_filetypes text[],
    collections text[],
    also_collections text[],  -- and of `+in:`
    not_collections text[],
    after timestamptz,  -- these two go by the last change,
    not_after timestamptz,
    since timestamptz,  -- and these by the date of publication
    before timestamptz,
    versions text[],  -- of versioned docs, that it may name; NULL if none
    pinned integer[],  -- documents, in their order; search() fills it in,
    has_vector boolean,  -- and whether it was given the model's vector of the query
    has_filters boolean,
    is_remote boolean,  -- its candidates come from OpenSearch
    is_ranking_stale boolean,  -- as the function says
    by_date boolean  -- the newest first
);
