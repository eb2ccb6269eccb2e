# Prometheus alert rules for Feedline. They expect the scrape job to be named "feedline".
groups:
  - name: feedline
    rules:
      - alert: FeedlineDown
        expr: up{job="feedline"} == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} does not answer."
      - alert: FeedlineRefusesReads
        expr: feedline_loading == 1
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} is cut off from its cluster, or behind it."
      - alert: FeedlineRefusesWrites
        expr: feedline_writes_refused == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} refuses writes. Check whether its disk is nearly full or failing."
      - alert: FeedlineRefusesRemovals
        expr: feedline_deletes_refused == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} refuses even deletes, blocks and erasures. Free or repair its disk."
      - alert: FeedlineWritesSlow
        expr: >
          histogram_quantile(0.99, sum by (job, instance, le)
            (rate(feedline_command_duration_seconds_bucket{command=~"fpublish|ffollow|freact|set"}[5m]))) > 0.25
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "One write in a hundred on {{ $labels.instance }} takes over 250 ms. Its disk's syncs may be slow."
      - alert: FeedlineFanOutBehind
        expr: feedline_queue_lag_seconds > 5
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Fan-out on {{ $labels.instance }} is behind. Pages stay right, and cost more."
      - alert: FeedlineLiveUpdatesLate
        expr: feedline_live_update_lag_seconds > 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Subscribers of {{ $labels.instance }} hear of writes late."
      - alert: FeedlineSweepsStuck
        expr: feedline_sweep_backlog > 0
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has been sweeping for an hour. Counts lag, and erased text may still be on disk."
      - alert: FeedlineInboxesDoNotFit
        # Under one miss a second, the misses are only readers who come back.
        expr: >
          rate(feedline_inbox_misses_total[10m]) > rate(feedline_inbox_hits_total[10m])
          and rate(feedline_inbox_misses_total[10m]) > 1
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "Most pages on {{ $labels.instance }} find no inbox. Its active readers may not fit in --maxmemory."
      - alert: FeedlineRejectsClients
        expr: increase(feedline_rejected_connections_total[5m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has too many clients."
      - alert: FeedlineEvictsClients
        expr: increase(feedline_evicted_clients_total[5m]) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} keeps closing clients that do not read their replies."

  - name: feedline-backups
    rules:
      - alert: FeedlineBackupOld
        # For a daily backup. One node's backup serves a whole cluster, so this expects one job for each.
        expr: >
          min by (job) (feedline_backup_age_seconds >= 0) > 25 * 3600
          or max by (job) (feedline_backup_age_seconds) == -1
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.job }} has no backup from the last day."
      - alert: FeedlineBackupFailed
        expr: increase(feedline_backup_failures_total[1h]) > 0
        labels: {severity: warning}
        annotations:
          summary: "A backup on {{ $labels.instance }} has failed. Its log says why."

  - name: feedline-archive
    rules:
      - alert: FeedlineArchiveUnreadable
        expr: increase(feedline_archive_fetch_errors_total[5m]) > 0
        for: 6m # longer than the range, so that one error is not enough
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} keeps failing to fetch old bodies from the object store."
      - alert: FeedlineArchiverFailing
        expr: increase(feedline_archive_errors_total[30m]) > 0
        for: 35m
        labels: {severity: warning}
        annotations:
          summary: "The archiver on {{ $labels.instance }} keeps failing. Old bodies stay on its disk, and erased ones may stay in the object store."

  - name: feedline-cluster
    rules:
      - alert: FeedlineMemberMissing
        expr: feedline_cluster_members_live < feedline_cluster_members
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot reach every member of its cluster."
      - alert: FeedlineMemberLagging
        expr: feedline_cluster_members_lagging > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} does not wait for a slow member, whose reads may be stale."
      - alert: FeedlineLeaderUnstable
        expr: changes(feedline_cluster_term[15m]) > 3
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has seen over three elections in 15 minutes."
