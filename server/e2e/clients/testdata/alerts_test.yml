# For promtool. The job "feedline" has every fault for two hours, and the job "sound" has none.
rule_files: [../../../../docs/monitoring/alerts.yml]
evaluation_interval: 2m
tests:
  - interval: 2m
    input_series:
      - {series: 'up{job="feedline"}', values: 0x60}
      - {series: 'up{job="sound"}', values: 1x60}
      - {series: 'feedline_loading{job="feedline"}', values: 1x60}
      - {series: 'feedline_loading{job="sound"}', values: 0x60}
      - {series: 'feedline_writes_refused{job="feedline"}', values: 1x60}
      - {series: 'feedline_writes_refused{job="sound"}', values: 0x60}
      - {series: 'feedline_deletes_refused{job="feedline"}', values: 1x60}
      - {series: 'feedline_deletes_refused{job="sound"}', values: 0x60}
      - {series: 'feedline_command_duration_seconds_bucket{job="feedline",command="fpublish",le="0.131072"}', values: 0+90x60}
      - {series: 'feedline_command_duration_seconds_bucket{job="sound",command="fpublish",le="0.131072"}', values: 0+100x60}
      - {series: 'feedline_command_duration_seconds_bucket{job="feedline",command="fpublish",le="1.048576"}', values: 0+100x60}
      - {series: 'feedline_command_duration_seconds_bucket{job="sound",command="fpublish",le="1.048576"}', values: 0+100x60}
      - {series: 'feedline_command_duration_seconds_bucket{job="feedline",command="fpublish",le="+Inf"}', values: 0+100x60}
      - {series: 'feedline_command_duration_seconds_bucket{job="sound",command="fpublish",le="+Inf"}', values: 0+100x60}
      - {series: 'feedline_queue_lag_seconds{job="feedline"}', values: 6x60}
      - {series: 'feedline_queue_lag_seconds{job="sound"}', values: 1x60}
      - {series: 'feedline_live_update_lag_seconds{job="feedline"}', values: 2x60}
      - {series: 'feedline_live_update_lag_seconds{job="sound"}', values: 0.1x60}
      - {series: 'feedline_sweep_backlog{job="feedline"}', values: 1x60}
      - {series: 'feedline_sweep_backlog{job="sound"}', values: 0x40 1x19}
      - {series: 'feedline_inbox_misses_total{job="feedline"}', values: 0+900x60}
      - {series: 'feedline_inbox_misses_total{job="sound"}', values: 0+900x60}
      - {series: 'feedline_inbox_hits_total{job="feedline"}', values: 0+100x60}
      - {series: 'feedline_inbox_hits_total{job="sound"}', values: 0+9000x60}
      - {series: 'feedline_rejected_connections_total{job="feedline"}', values: 0+1x60}
      - {series: 'feedline_rejected_connections_total{job="sound"}', values: 3x60}
      - {series: 'feedline_evicted_clients_total{job="feedline"}', values: 0+1x60}
      - {series: 'feedline_evicted_clients_total{job="sound"}', values: 3x60}
      - {series: 'feedline_backup_age_seconds{job="feedline"}', values: -1x20 100000x39}
      - {series: 'feedline_backup_age_seconds{job="sound"}', values: 3600x60}
      - {series: 'feedline_backup_failures_total{job="feedline"}', values: 0x50 1x9}
      - {series: 'feedline_backup_failures_total{job="sound"}', values: 1x60}
      - {series: 'feedline_archive_fetch_errors_total{job="feedline"}', values: 0+1x60}
      - {series: 'feedline_archive_fetch_errors_total{job="sound"}', values: 0x58 1x1}
      - {series: 'feedline_archive_errors_total{job="feedline"}', values: 0+1x60}
      - {series: 'feedline_archive_errors_total{job="sound"}', values: 0x50 1x9}
      - {series: 'feedline_cluster_members{job="feedline"}', values: 3x60}
      - {series: 'feedline_cluster_members{job="sound"}', values: 3x60}
      - {series: 'feedline_cluster_members_live{job="feedline"}', values: 2x60}
      - {series: 'feedline_cluster_members_live{job="sound"}', values: 3x60}
      - {series: 'feedline_cluster_members_lagging{job="feedline"}', values: 1x60}
      - {series: 'feedline_cluster_members_lagging{job="sound"}', values: 0x60}
      - {series: 'feedline_cluster_term{job="feedline"}', values: 0+1x60}
      - {series: 'feedline_cluster_term{job="sound"}', values: 2x57 3x2}
    promql_expr_test:
      - expr: count by (job, alertname) (ALERTS{alertstate="firing"})
        eval_time: 2h
        exp_samples:
          - {labels: '{job="feedline",alertname="FeedlineDown"}', value: 1}
          - {labels: '{job="feedline",alertname="FeedlineRefusesReads"}', value: 1}
          - {labels: '{job="feedline",alertname="FeedlineRefusesWrites"}', value: 1}
          - {labels: '{job="feedline",alertname="FeedlineRefusesRemovals"}', value: 1}
          - {labels: '{job="feedline",alertname="FeedlineWritesSlow"}', value: 1}
          - {labels: '{job="feedline",alertname="FeedlineFanOutBehind"}', value: 1}
          - {labels: '{job="feedline",alertname="FeedlineLiveUpdatesLate"}', value: 1}
          - {labels: '{job="feedline",alertname="FeedlineSweepsStuck"}', value: 1}
          - {labels: '{job="feedline",alertname="FeedlineInboxesDoNotFit"}', value: 1}
          - {labels: '{job="feedline",alertname="FeedlineRejectsClients"}', value: 1}
          - {labels: '{job="feedline",alertname="FeedlineEvictsClients"}', value: 1}
          - {labels: '{job="feedline",alertname="FeedlineBackupOld"}', value: 1}
          - {labels: '{job="feedline",alertname="FeedlineBackupFailed"}', value: 1}
          - {labels: '{job="feedline",alertname="FeedlineArchiveUnreadable"}', value: 1}
          - {labels: '{job="feedline",alertname="FeedlineArchiverFailing"}', value: 1}
          - {labels: '{job="feedline",alertname="FeedlineMemberMissing"}', value: 1}
          - {labels: '{job="feedline",alertname="FeedlineMemberLagging"}', value: 1}
          - {labels: '{job="feedline",alertname="FeedlineLeaderUnstable"}', value: 1}
