-- name: load
SELECT categories, terms, rarities, weights, intercepts FROM classifier WHERE name = %s

-- name: save
INSERT INTO classifier (name, categories, terms, rarities, weights, intercepts)
VALUES (%s, %s, %s, %b, %b, %b)
ON CONFLICT (name) DO UPDATE SET (trained_at, categories, terms, rarities, weights, intercepts) = (
    excluded.trained_at, excluded.categories, excluded.terms, excluded.rarities, excluded.weights,
    excluded.intercepts)
