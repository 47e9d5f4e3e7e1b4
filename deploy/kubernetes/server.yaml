apiVersion: v1
kind: Service
metadata: {name: huddle, namespace: huddle}
spec:
  # Gossip needs the pod's own address.
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {app.kubernetes.io/name: huddle-server}
  ports:
    - {name: tls, port: 7701}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: huddle-server, namespace: huddle}
spec:
  replicas: 1
  strategy: {type: Recreate}
  selector:
    matchLabels: {app.kubernetes.io/name: huddle-server}
  template:
    metadata:
      labels: {app.kubernetes.io/name: huddle-server}
    spec:
      serviceAccountName: huddle-labeller
      # A Service named huddle could otherwise set HUDDLE_PORT, which stands for --port.
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: server
          image: huddle
          args: [server, --bind=0.0.0.0, --advertise=huddle.huddle.svc]
          env:
            - {name: XDG_DATA_HOME, value: /var/lib}
            - name: HUDDLE_DATABASE_URL
              valueFrom:
                secretKeyRef: {name: huddle-database, key: url}
          readinessProbe:
            exec: {command: [huddle, nodes]}
            timeoutSeconds: 5
          resources:
            requests: {cpu: 100m, memory: 256Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /var/lib/huddle}
        - name: labeller
          image: huddle
          args: [network, label-nodes, --every=30s]
          env:
            - {name: XDG_DATA_HOME, value: /var/lib}
            - {name: HUDDLE_SERVER, value: "http://127.0.0.1:7700"}
          resources:
            requests: {cpu: 10m, memory: 32Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /var/lib/huddle, readOnly: true}
            # Only this container, which listens on no port, can call Kubernetes.
            - {name: service-account, mountPath: /var/run/secrets/kubernetes.io/serviceaccount, readOnly: true}
      volumes:
        # All that must last is in the database, where earlier tokens stay valid.
        - {name: data, emptyDir: {}}
        - name: service-account
          projected:
            sources:
              - serviceAccountToken: {path: token}
              - configMap: {name: kube-root-ca.crt}
