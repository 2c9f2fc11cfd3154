apiVersion: 1
providers:
  - name: ulam
    type: file
    options:
      path: /etc/grafana/dashboards
