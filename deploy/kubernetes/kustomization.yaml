# PostgreSQL and Redis are yours to provide, in a Secret named ulam. See docs/how-to/deploy.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [api.yaml, worker.yaml, services.yaml]
images:
  - name: ulam
    newName: registry.example.com/ulam
    newTag: 0.1.0
