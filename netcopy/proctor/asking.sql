-- name: place_host
SELECT place_host(%s, %s, %s)

-- name: book_request
SELECT * FROM book_request(%s, %s::real, %s::real, %s::real)

-- name: end_request
SELECT end_request(%s, %s::real, %s::real, %s, %s::real)
