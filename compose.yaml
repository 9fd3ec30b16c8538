services:
  netcopy:
    build:
      context: .
      dockerfile: Containerfile
    init: true  # PostgreSQL and the readers of documents leave children to be reaped
    restart: unless-stopped
    stop_grace_period: 2m
    shm_size: 256mb  # for PostgreSQL's parallel queries
    ports:
      - 127.0.0.1:8400:8400
    environment:
      NETCOPY_WEB__TITLE: netcopy
    volumes:
      - home:/data

volumes:
  home:
