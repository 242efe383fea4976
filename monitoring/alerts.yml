# Prometheus rules for unloop's metrics. The thresholds suit a few dozen runs a day or more.
groups:
  - name: unloop
    rules:
      # A model that repeats a broken call until its budget is gone.
      - alert: UnloopBudgetsExhausted
        expr: sum by (class) (increase(unloop_budgets_exhausted_total[1h])) >= 2.5
        labels: { severity: warning }
        annotations:
          summary: "Several runs ended in the last hour with no remedy left for {{ $labels.class }}"

      - alert: UnloopRunsFailing
        expr: |
          sum by (kind) (increase(unloop_runs_total{status=~"failed|partial"}[6h]))
            / (sum by (kind) (increase(unloop_runs_total{status!="cancelled"}[6h])) >= 10) > 0.2
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "More than a fifth of the {{ $labels.kind }} runs are partial or failed"

      # An empty answer from a model whose tools had been taken away.
      - alert: UnloopForcedEmpty
        expr: sum(increase(unloop_failures_total{class="forced_empty"}[1h])) > 0
        labels: { severity: warning }
        annotations:
          summary: "A run gave an empty result after its tools were turned off"

      # Each of these runs succeeded, so no other rule sees them.
      - alert: UnloopResultsEmpty
        expr: |
          sum by (kind) (increase(unloop_empty_results_total[6h]))
            / (sum by (kind) (increase(unloop_runs_total{status="succeeded"}[6h])) >= 10) > 0.8
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "Nearly every {{ $labels.kind }} run succeeds with nothing to give"

      - alert: UnloopRecoveriesRising
        expr: |
          sum by (kind) (increase(unloop_recovered_runs_total[6h]))
            / (sum by (kind) (increase(unloop_runs_total[6h])) >= 10)
          > 0.1 + 2 * sum by (kind) (increase(unloop_recovered_runs_total[1d] offset 6h))
            / (sum by (kind) (increase(unloop_runs_total[1d] offset 6h)) >= 10)
        for: 15m
        labels: { severity: info }
        annotations:
          summary: "Far more {{ $labels.kind }} runs need a recovery than on the day before"

      - alert: UnloopUnclassifiedFailure
        expr: sum(increase(unloop_failures_total{class="unclassified"}[1h])) > 0
        labels: { severity: info }
        annotations:
          summary: "A failure fitted no class"

      - alert: UnloopWorkStalled
        expr: |
          max(unloop_unfinished_runs{state="silent"}) > 0
          or (max(unloop_queue_oldest_age_seconds) > 1800 and max(unloop_queue_jobs{state="running"}) == 0)
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "A run has fallen silent, or jobs wait and nothing serves them"
