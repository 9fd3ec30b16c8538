FROM python:3.11-slim-bookworm

COPY . /opt/netcopy
RUN /opt/netcopy/scripts/setup \
    && rm -rf /var/lib/apt/lists/* /root/.cache \
    && useradd --uid 1000 --create-home --home-dir /data netcopy

USER 1000
ENV PATH=/opt/netcopy/.venv/bin:$PATH \
    HOME=/data \
    NETCOPY_HOME=/data/netcopy \
    NETCOPY_WEB__ADDRESS=0.0.0.0 \
    NETCOPY_WEB__PORT=8400
VOLUME /data
EXPOSE 8400
HEALTHCHECK --start-period=2m CMD ["python", "-c", "import http.client as http; web = http.HTTPConnection('127.0.0.1', 8400); web.request('GET', '/healthz'); exit(web.getresponse().status != 200)"]

# `up` leaves the database running, and it must be shut down before the container ends.
CMD ["sh", "-c", "trap 'netcopy down; exit' TERM INT; netcopy up & wait $!; status=$?; netcopy down; exit $status"]
