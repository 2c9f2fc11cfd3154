# Point an Ingress or a Gateway here.
apiVersion: v1
kind: Service
metadata:
  name: ulam
spec:
  selector: { app: ulam, component: api }
  ports:
    - { name: http, port: 80, targetPort: http }
---
# Resolves to every replica, ready or not, so that Prometheus can read each.
apiVersion: v1
kind: Service
metadata:
  name: ulam-replicas
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: { app: ulam, component: api }
  ports:
    - { name: http, port: 8000, targetPort: http }
