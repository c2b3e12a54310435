# Push the image to your registry, and put its name and your domain here.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: opys
spec:
  replicas: 3
  selector:
    matchLabels: {app: opys}
  template:
    metadata:
      labels: {app: opys}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false # they would be OPYS_* variables
      terminationGracePeriodSeconds: 45
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app: opys}
      containers:
        - name: opys
          image: registry.example.org/opys:0.2.0
          ports:
            - {name: http, containerPort: 8000}
          env:
            - {name: OPYS_CORES, value: "2"} # a container sees all of its machine's
            - {name: OPYS_PROXIES, value: 10.0.0.0/8} # the network of your ingress controller
          resources:
            requests: {cpu: "2", memory: 800Mi}
            limits: {memory: 1500Mi}
          startupProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 2
            failureThreshold: 60
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            timeoutSeconds: 5
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
          lifecycle:
            preStop:
              exec: {command: [sleep, "5"]} # until the ingress stops sending
          securityContext:
            runAsNonRoot: true
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
---
apiVersion: v1
kind: Service
metadata:
  name: opys
spec:
  selector: {app: opys}
  ports:
    - {name: http, port: 80, targetPort: http}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: opys
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app: opys}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: opys
spec:
  tls:
    - {hosts: [opys.example.org], secretName: opys-tls}
  rules:
    - host: opys.example.org
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service: {name: opys, port: {name: http}}
