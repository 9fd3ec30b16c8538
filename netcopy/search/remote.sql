-- name: give_answers
-- To the statements that follow. An empty text says that no client will bring any.
SELECT set_config('netcopy.answers', %s, false) AS answers,
       set_config('netcopy.awaits_answers', '', false) AS awaits

-- name: has_postings
-- As the function.
SELECT has_postings()
