# A client that is killed outright cannot delete its DaskCluster, and its pod stays for the logs. This does.
apiVersion: batch/v1
kind: CronJob
metadata:
  name: lexiphylo-sweep
spec:
  schedule: "*/5 * * * *"
  concurrencyPolicy: Forbid
  successfulJobsHistoryLimit: 1
  jobTemplate:
    spec:
      backoffLimit: 0
      activeDeadlineSeconds: 900
      template:
        spec:
          serviceAccountName: lexiphylo
          restartPolicy: Never
          securityContext:
            runAsNonRoot: true
            seccompProfile: { type: RuntimeDefault }
          containers:
            - name: sweep
              image: set-by-kustomization
              command: [python, -m, lexiphylo.workflow.cluster.kubernetes]
              resources:
                requests: { cpu: 100m, memory: 256Mi }
              securityContext:
                allowPrivilegeEscalation: false
                capabilities: { drop: [ALL] }
