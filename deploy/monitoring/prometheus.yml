global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [alerts.yml]

scrape_configs:
  - job_name: ulam
    # One target for each replica. On Kubernetes the name is ulam-replicas.NAMESPACE.svc.
    dns_sd_configs:
      - names: [api]
        type: A
        port: 8000
