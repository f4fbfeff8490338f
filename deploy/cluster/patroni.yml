# The same on every node. The `node` script adds each one's addresses, paths and passwords.
scope: till

# Patroni copies `dcs` into etcd at the first start. Later, use `node patronictl edit-config`.
bootstrap:
  dcs:
    # A silent primary is replaced after `ttl` seconds, and Patroni allows no fewer than 20.
    ttl: 20
    loop_wait: 2
    retry_timeout: 6
    # No commit is confirmed until a standby has it, even if that means waiting for a standby.
    synchronous_mode: true
    synchronous_mode_strict: true
    # Commits wait for both standbys while both are up, and the one that is further on is promoted.
    # If only one were synchronous, the other could be ahead of the promoted one, and commits would
    # then wait until it had been rewound.
    synchronous_node_count: 2
    # Only a synchronous standby is promoted, and whatever it lacks was never confirmed. The
    # default of 1 MB would leave the cluster with no primary after a failure in a large night.
    maximum_lag_on_failover: 1099511627776
    check_timeline: true
    # A primary that has crashed would come back showing commits that no standby has. Fail over.
    primary_start_timeout: 0
    # The primary outlasts the loss of etcd, for as long as it can reach both other nodes.
    failsafe_mode: true
    postgresql:
      use_pg_rewind: true
      parameters:
        max_connections: 200
        synchronous_commit: "on"
        restart_after_crash: "off"
        # A silent standby holds up every commit until it is dropped.
        wal_sender_timeout: 10s
        wal_receiver_timeout: 10s
        # After a failover, commits wait for the other standby to find the new primary.
        wal_retrieve_retry_interval: 250ms
        wal_keep_size: 1GB
        max_slot_wal_keep_size: 16GB
        max_wal_size: 4GB
        shared_buffers: 512MB
        timezone: UTC
        jit: "off"
  initdb:
    - encoding: UTF8
    - no-locale
    - data-checksums
  post_bootstrap: sh -c 'exec psql --no-psqlrc --file="$CLUSTER_FILES/create_database.sql" "$0"'

postgresql:
  pre_promote: sh -c 'exec python3 "$CLUSTER_FILES/pre_promote.py"'
  basebackup:
    checkpoint: fast
  parameters:
    unix_socket_directories: ""
    ssl: "on"
    ssl_cert_file: ../node.pem
    ssl_key_file: ../node.pem
  pg_hba:
    - hostssl replication replicator all scram-sha-256
    - hostssl all all all scram-sha-256

# A deposed primary can confirm no commit without a standby, so no machine has to be reset.
watchdog:
  mode: "off"

log:
  deduplicate_heartbeat_logs: true
