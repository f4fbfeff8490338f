# Till on one machine, for a proxy on the same machine. See docs/guides/deploy.md.

name: till

services:
  till:
    build:
      context: ..
      dockerfile: deploy/Containerfile
    image: localhost/till
    env_file: till.env
    environment:
      # The proxy's requests come from the network's gateway.
      TILL_TRUSTED_PROXIES: 172.30.80.1/32
    ports:
      - 127.0.0.1:8000:8000
    volumes:
      - data:/var/lib/till
      # For TILL_BACKUP_URL=/var/backups/till. User 10001 must own the folder.
      # - /mnt/second-disk/till:/var/backups/till
    # PostgreSQL leaves processes to be reaped, and its parallel queries need shared memory.
    init: true
    shm_size: 1gb
    stop_grace_period: 90s
    restart: unless-stopped
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    healthcheck:
      test:
        - CMD
        - python
        - -c
        - import urllib.request as it; it.urlopen("http://127.0.0.1:8000/health/ready", timeout=5)
      start_period: 2m

volumes:
  data:

networks:
  default:
    ipam:
      config:
        - subnet: 172.30.80.0/24
          gateway: 172.30.80.1
