apiVersion: apps/v1
kind: Deployment
metadata:
  name: ulam-worker
spec:
  replicas: 1
  selector:
    matchLabels: { app: ulam, component: worker }
  template:
    metadata:
      labels: { app: ulam, component: worker }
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
        - name: worker
          image: ulam
          args: [worker]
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
          # A worker touches this file every few seconds, whether or not its databases answer.
          livenessProbe:
            exec: { command: [sh, -c, find /data/worker-alive -mmin -1 | grep -q .] }
            initialDelaySeconds: 60
            periodSeconds: 20
            timeoutSeconds: 10
