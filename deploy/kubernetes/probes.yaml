apiVersion: apps/v1
kind: DaemonSet
metadata: {name: huddle-probe, namespace: huddle}
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: huddle-probe}
  template:
    metadata:
      labels: {app.kubernetes.io/name: huddle-probe}
    spec:
      hostNetwork: true
      dnsPolicy: ClusterFirstWithHostNet
      automountServiceAccountToken: false
      # A Service named huddle could otherwise set HUDDLE_PORT, which stands for --port.
      enableServiceLinks: false
      # Nodes that are set aside for some jobs, as those with GPUs are, need measuring too.
      tolerations:
        - {operator: Exists, effect: NoSchedule}
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: probe
          image: huddle
          args: [probe, --data-dir=/var/lib/huddle/probe]
          env:
            - name: HUDDLE_NAME
              valueFrom:
                fieldRef: {fieldPath: spec.nodeName}
            - name: HUDDLE_BIND
              valueFrom:
                fieldRef: {fieldPath: status.hostIP}
            - name: HUDDLE_JOIN
              valueFrom:
                secretKeyRef: {name: huddle-join, key: token}
          # With a limit, the probe would report that as the node's capacity.
          resources:
            requests: {cpu: 20m, memory: 64Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /var/lib/huddle}
      volumes:
        - {name: data, emptyDir: {}}
