# Two web pods and two workers, on a PostgreSQL database of yours. Build the image from the Dockerfile, name it
# in both Deployments, and fill in the ConfigMap. Then, with the files of docs/production.md and docs/single-sign-on.md:
#
#   kubectl create secret generic caserelay --from-file=secrets/
#   kubectl apply -f examples/kubernetes.yaml
#
# Put your own ingress in front of the Service. It must keep query strings out of its logs.
apiVersion: v1
kind: ConfigMap
metadata:
  name: caserelay
data:
  CASERELAY_PUBLIC_URL: https://relay.example.com
  CASERELAY_SALESFORCE_URL: https://acme.my.salesforce.com
  CASERELAY_SALESFORCE_ORG_ID: YOUR_ORG_ID
  CASERELAY_SALESFORCE_CLIENT_ID: SALESFORCE_ID
  CASERELAY_WORKFORCE_URL: https://workforce.example.com/closures
  CASERELAY_DATABASE_URL_FILE: /etc/caserelay/database
  CASERELAY_OPERATOR_TOKEN_FILE: /etc/caserelay/operator
  CASERELAY_STORAGE_KEY_FILE: /etc/caserelay/storage
  CASERELAY_SALESFORCE_CLIENT_SECRET_FILE: /etc/caserelay/salesforce
  # For reconcile alone, replace this with CASERELAY_RECONCILE_ONLY: "true" and CASERELAY_RECONCILE_INTERVAL: "60".
  CASERELAY_INGEST_TOKEN_FILE: /etc/caserelay/ingest
---
apiVersion: v1
kind: Service
metadata:
  name: caserelay
spec:
  selector: {app.kubernetes.io/name: caserelay, app.kubernetes.io/component: web}
  ports:
    - {name: http, port: 80, targetPort: http}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: caserelay-web
spec:
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/name: caserelay, app.kubernetes.io/component: web}
  template:
    metadata:
      labels: {app.kubernetes.io/name: caserelay, app.kubernetes.io/component: web}
    spec:
      terminationGracePeriodSeconds: 50
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: web
          image: registry.example.com/caserelay:YOUR_TAG
          args: [serve, --host, 0.0.0.0, --no-worker]
          ports:
            - {name: http, containerPort: 8000}
          # A pod answers only once it has reached the database and migrated it. This allows half an hour.
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 5
            failureThreshold: 360
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            timeoutSeconds: 10
          resources:
            requests: {cpu: 100m, memory: 256Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          envFrom:
            - configMapRef: {name: caserelay}
          volumeMounts:
            - {name: secrets, mountPath: /etc/caserelay, readOnly: true}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: secrets
          secret: {secretName: caserelay, defaultMode: 0440}
        - name: tmp
          emptyDir: {}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: caserelay-worker
spec:
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/name: caserelay, app.kubernetes.io/component: worker}
  template:
    metadata:
      labels: {app.kubernetes.io/name: caserelay, app.kubernetes.io/component: worker}
    spec:
      # At least WORKFORCE_TIMEOUT plus 5 s. The default of 30 would cut requests off, and they would be repeated.
      terminationGracePeriodSeconds: 50
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: worker
          image: registry.example.com/caserelay:YOUR_TAG
          args: [worker, --health-file, /tmp/health]
          startupProbe:
            exec: {command: [caserelay, probe, /tmp/health]}
            periodSeconds: 10
            timeoutSeconds: 10
            failureThreshold: 180
          # It also fails while the database is away, which a worker rides out. So it allows ten minutes.
          livenessProbe:
            exec: {command: [caserelay, probe, /tmp/health]}
            periodSeconds: 30
            timeoutSeconds: 10
            failureThreshold: 20
          resources:
            requests: {cpu: 100m, memory: 256Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          envFrom:
            - configMapRef: {name: caserelay}
          volumeMounts:
            - {name: secrets, mountPath: /etc/caserelay, readOnly: true}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: secrets
          secret: {secretName: caserelay, defaultMode: 0440}
        - name: tmp
          emptyDir: {}
