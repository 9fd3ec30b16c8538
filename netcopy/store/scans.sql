-- name: recognized
-- The scanned pages of a version that OCR has been tried on.
SELECT number, text, error FROM scanned_page
WHERE version_id = %s AND num_nonnulls(text, error) > 0 ORDER BY number
