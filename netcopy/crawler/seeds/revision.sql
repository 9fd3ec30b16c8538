-- Tells crawlers and proctors when the seeds have changed.

CREATE FUNCTION announce_seeds() RETURNS trigger
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    UPDATE installation SET seeds_revision = seeds_revision + 1;
    NOTIFY to_be_crawled;
    NOTIFY watch;
    RETURN NULL;
END $$;

CREATE TRIGGER announce AFTER INSERT OR DELETE OR UPDATE OF url, start_url, options ON seed
    EXECUTE FUNCTION announce_seeds();
CREATE TRIGGER announce AFTER INSERT OR UPDATE ON seed_secret EXECUTE FUNCTION announce_seeds();
CREATE TRIGGER announce AFTER UPDATE OF groups ON collection EXECUTE FUNCTION announce_seeds();
CREATE TRIGGER announce AFTER INSERT ON removal EXECUTE FUNCTION announce_seeds();
CREATE TRIGGER announce AFTER INSERT OR UPDATE ON classifier EXECUTE FUNCTION announce_seeds();
