# docs/kubernetes.md shows how to use this folder.
apiVersion: v1
kind: Namespace
metadata:
  name: huddle
  labels:
    # Probes measure the nodes' own network, and no lower level allows hostNetwork.
    pod-security.kubernetes.io/enforce: privileged
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: huddle-labeller, namespace: huddle}
automountServiceAccountToken: false
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: huddle-labeller}
rules:
  - apiGroups: [""]
    resources: [nodes]
    verbs: [list, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: huddle-labeller}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: huddle-labeller}
subjects:
  - {kind: ServiceAccount, name: huddle-labeller, namespace: huddle}
