# Prometheus rules. Every web process reports the same figures, hence `max`.
groups:
  - name: caserelay
    rules:
      - alert: CaserelayUnreachable
        # The one condition that the service cannot report: it, or its database, is down.
        expr: absent(caserelay_workers)
        for: 2m
        annotations:
          summary: caserelay gives no metrics, so it may be taking no closures in.

      - alert: CaserelayProblem
        # docs/troubleshooting.md explains each name.
        expr: max by (name) (caserelay_problem) == 1
        for: 2m
        annotations:
          summary: "caserelay reports {{ $labels.name }}. Run `caserelay status`."

      - alert: CaserelayBacklogAging
        expr: max(caserelay_oldest_waiting_seconds) > 4 * 3600
        annotations:
          summary: A closure has waited four hours.

      - alert: CaserelayLeftPaused
        expr: max(caserelay_paused) == 1
        for: 2h
        annotations:
          summary: Sending has been paused for two hours.

      - alert: CaserelayPossibleDoubles
        expr: max(increase(caserelay_attempts_total{outcome="unknown"}[1h])) > 20
        annotations:
          summary: Requests are timing out, and the API may count their repeats twice.

      - alert: SalesforceAllowanceLow
        expr: max(caserelay_salesforce_api_calls_used / caserelay_salesforce_api_calls_limit) > 0.8
        annotations:
          summary: At 90% of the org's API allowance, write-back and reconcile are put off.
