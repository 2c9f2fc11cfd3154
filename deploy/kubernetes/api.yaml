apiVersion: apps/v1
kind: Deployment
metadata:
  name: ulam-api
spec:
  replicas: 2
  selector:
    matchLabels: { app: ulam, component: api }
  template:
    metadata:
      labels: { app: ulam, component: api }
    spec:
      automountServiceAccountToken: false
      # A Service named ulam would otherwise add ULAM_* variables of its own.
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        fsGroup: 10001
        seccompProfile: { type: RuntimeDefault }
      volumes:
        - { name: data, emptyDir: {} }
        - { name: tmp, emptyDir: {} }
      containers:
        - name: api
          image: ulam
          args: [serve, --host, 0.0.0.0]
          envFrom:
            - secretRef: { name: ulam }
          volumeMounts:
            - { name: data, mountPath: /data }
            - { name: tmp, mountPath: /tmp }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          resources:
            requests: { cpu: "1", memory: 2Gi }
            limits: { memory: 8Gi }
          ports:
            - { name: http, containerPort: 8000 }
          # Long enough to wait for another replica's migration.
          startupProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 2
            failureThreshold: 150
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            periodSeconds: 5
            timeoutSeconds: 5
          # Not /readyz: restarting a replica does not bring a database back.
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            timeoutSeconds: 10
            failureThreshold: 6
          lifecycle:
            # Keep serving until the Service has stopped sending requests here.
            preStop:
              exec: { command: [sleep, "5"] }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: ulam-api
spec:
  maxUnavailable: 1
  selector:
    matchLabels: { app: ulam, component: api }
