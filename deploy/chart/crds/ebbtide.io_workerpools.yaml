---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: workerpools.ebbtide.io
spec:
  group: ebbtide.io
  names:
    categories:
    - ebbtide
    kind: WorkerPool
    listKind: WorkerPoolList
    plural: workerpools
    singular: workerpool
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.mode
      name: Mode
      type: string
    - jsonPath: .status.jobs.waiting
      name: Waiting
      type: integer
    - jsonPath: .status.jobs.running
      name: Running
      type: integer
    - jsonPath: .status.size.inService
      name: Nodes
      type: integer
    - jsonPath: .status.size.joining
      name: Joining
      type: integer
    - jsonPath: .status.size.retiring
      name: Retiring
      type: integer
    - jsonPath: .spec.maxNodes
      name: Max
      type: integer
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.decision
      name: Decision
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          WorkerPool sizes cloud node groups from job queues, and gives a node back
          only when no job is on it.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: WorkerPoolSpec says which machines serve which queues.
            properties:
              forecastSpares:
                description: ForecastSpares keeps more slots free while jobs arrive
                  steadily, by the rate of the last hour.
                type: boolean
              jobsPerNode:
                description: |-
                  JobsPerNode is how many jobs one node runs at once. A pool with nodeGroups
                  and workers needs it.
                format: int32
                maximum: 10000
                minimum: 1
                type: integer
              joinTimeout:
                default: 15m
                description: |-
                  JoinTimeout is how long a new instance has to come into service before
                  it is removed.
                maxLength: 32
                type: string
                x-kubernetes-validations:
                - message: must be a duration from 1s to 24h, such as 15m
                  rule: duration(self) >= duration('1s') && duration(self) <= duration('24h')
              maxNodeAge:
                description: MaxNodeAge has older nodes replaced, one at a time and
                  the new one first.
                maxLength: 32
                type: string
                x-kubernetes-validations:
                - message: must be a duration from 1s to 8760h, such as 168h
                  rule: duration(self) >= duration('1s') && duration(self) <= duration('8760h')
              maxNodes:
                description: |-
                  MaxNodes limits the instances that are not terminating, over all groups.
                  A pool with nodeGroups needs it.
                format: int32
                maximum: 100000
                minimum: 0
                type: integer
              maxWait:
                description: |-
                  MaxWait is how long a job may wait for a busy slot, in place of a new node. When it is
                  left out, a node is bought for every job that finds no free slot.
                maxLength: 32
                type: string
                x-kubernetes-validations:
                - message: must be a duration from 1s to 24h, such as 5m
                  rule: duration(self) >= duration('1s') && duration(self) <= duration('24h')
              minNodes:
                default: 0
                description: MinNodes is the fewest nodes to keep in service, over
                  all groups.
                format: int32
                maximum: 100000
                minimum: 0
                type: integer
              mode:
                default: Active
                description: Mode says whether ebbtide acts on its decisions.
                enum:
                - Active
                - DryRun
                - Paused
                type: string
              nodeGroups:
                description: |-
                  NodeGroups are the cloud's groups of machines that make up the pool. Without
                  them ebbtide sizes only the workers, and leaves the machines to another autoscaler.
                items:
                  description: NodeGroup names one group of machines in one cloud.
                  properties:
                    aks:
                      description: AKS names an AKS agent pool.
                      properties:
                        agentPool:
                          description: AgentPool is the agent pool's name.
                          maxLength: 12
                          pattern: ^[a-z][a-z0-9]*$
                          type: string
                        cluster:
                          description: Cluster is the cluster's name.
                          maxLength: 63
                          pattern: ^[0-9A-Za-z]([-_0-9A-Za-z]*[0-9A-Za-z])?$
                          type: string
                        resourceGroup:
                          description: ResourceGroup is that of the cluster, not that
                            of its nodes.
                          maxLength: 90
                          pattern: ^[-_.()\p{L}\p{N}]*[-_()\p{L}\p{N}]$
                          type: string
                        subscription:
                          description: Subscription is the subscription's ID.
                          maxLength: 64
                          pattern: ^[0-9A-Za-z][-0-9A-Za-z]*$
                          type: string
                      required:
                      - agentPool
                      - cluster
                      - resourceGroup
                      - subscription
                      type: object
                    aws:
                      description: AWS names an EC2 Auto Scaling group, or an EKS
                        managed node group.
                      properties:
                        autoScalingGroup:
                          description: AutoScalingGroup is the group's name.
                          maxLength: 255
                          minLength: 1
                          type: string
                        cluster:
                          description: Cluster is the EKS cluster of a managed node
                            group.
                          maxLength: 100
                          pattern: ^[0-9A-Za-z][-_0-9A-Za-z]*$
                          type: string
                        nodeGroup:
                          description: NodeGroup is the name of an EKS managed node
                            group.
                          maxLength: 63
                          pattern: ^[0-9A-Za-z][-_0-9A-Za-z]*$
                          type: string
                        region:
                          description: Region is the group's region, such as us-east-1.
                          maxLength: 32
                          pattern: ^[a-z]+(-[a-z]+)+-[0-9]+$
                          type: string
                        roleARN:
                          description: RoleARN is an IAM role to assume for this group.
                          maxLength: 640
                          pattern: ^arn:aws[-a-z]*:iam::[0-9]{12}:role/[-+=,.@/_0-9A-Za-z]+$
                          type: string
                      required:
                      - region
                      type: object
                      x-kubernetes-validations:
                      - message: set either autoScalingGroup, or cluster and nodeGroup
                        rule: 'has(self.autoScalingGroup) ? !has(self.cluster) &&
                          !has(self.nodeGroup) : has(self.cluster) && has(self.nodeGroup)'
                    gce:
                      description: GCE names a managed instance group.
                      properties:
                        instanceGroup:
                          description: InstanceGroup is the group's name.
                          maxLength: 63
                          pattern: ^[a-z]([-a-z0-9]*[a-z0-9])?$
                          type: string
                        project:
                          description: Project is the project's ID, not its number.
                          maxLength: 100
                          pattern: ^([a-z0-9][-a-z0-9.]*:)?[a-z]([-a-z0-9]*[a-z0-9])?$
                          type: string
                        region:
                          description: Region is a regional group's region, such as
                            us-central1.
                          maxLength: 63
                          pattern: ^[a-z][a-z0-9]*-[a-z0-9]+$
                          type: string
                        zone:
                          description: Zone is a zonal group's zone, such as us-central1-a.
                          maxLength: 63
                          pattern: ^[a-z][a-z0-9]*(-[a-z0-9]+){2,}$
                          type: string
                      required:
                      - instanceGroup
                      - project
                      type: object
                      x-kubernetes-validations:
                      - message: set either zone or region
                        rule: has(self.zone) != has(self.region)
                    gke:
                      description: GKE names a GKE node pool, with all its zones.
                      properties:
                        cluster:
                          description: Cluster is the cluster's name.
                          maxLength: 63
                          pattern: ^[a-z]([-a-z0-9]*[a-z0-9])?$
                          type: string
                        location:
                          description: Location is the cluster's region or zone.
                          maxLength: 63
                          pattern: ^[a-z]([-a-z0-9]*[a-z0-9])?$
                          type: string
                        nodePool:
                          description: NodePool is the node pool's name.
                          maxLength: 63
                          pattern: ^[a-z]([-a-z0-9]*[a-z0-9])?$
                          type: string
                        project:
                          description: Project is the project's ID, not its number.
                          maxLength: 100
                          pattern: ^([a-z0-9][-a-z0-9.]*:)?[a-z]([-a-z0-9]*[a-z0-9])?$
                          type: string
                      required:
                      - cluster
                      - location
                      - nodePool
                      - project
                      type: object
                    maxNodes:
                      description: MaxNodes limits this group, within the pool's own
                        maxNodes.
                      format: int32
                      maximum: 100000
                      minimum: 0
                      type: integer
                    priority:
                      default: 0
                      description: |-
                        Priority orders the groups. Equals are kept balanced; a lower one grows
                        only when the higher ones cannot, and shrinks first.
                      format: int32
                      maximum: 1000000
                      minimum: -1000000
                      type: integer
                    weight:
                      description: Weight is how many times jobsPerNode one of its
                        nodes holds.
                      format: int32
                      maximum: 100
                      minimum: 1
                      type: integer
                  type: object
                  x-kubernetes-validations:
                  - message: 'name exactly one cloud: aws, gke, gce or aks'
                    rule: '[has(self.aws), has(self.gke), has(self.gce), has(self.aks)].exists_one(set,
                      set)'
                maxItems: 16
                minItems: 1
                type: array
                x-kubernetes-list-type: atomic
                x-kubernetes-validations:
                - message: a group may be listed only once
                  rule: self.all(a, !has(a.aws) || self.exists_one(b, has(b.aws) &&
                    a.aws == b.aws))
                - message: a group may be listed only once
                  rule: self.all(a, !has(a.gke) || self.exists_one(b, has(b.gke) &&
                    a.gke == b.gke))
                - message: a group may be listed only once
                  rule: self.all(a, !has(a.gce) || self.exists_one(b, has(b.gce) &&
                    a.gce == b.gce))
                - message: a group may be listed only once
                  rule: self.all(a, !has(a.aks) || self.exists_one(b, has(b.aks) &&
                    a.aks == b.aks))
              queues:
                description: Queues are summed to give the demand.
                items:
                  description: Queue is one source of demand.
                  properties:
                    bullmq:
                      description: BullMQ reads a BullMQ queue.
                      properties:
                        cluster:
                          description: Cluster makes the URL's host a node of a Redis
                            Cluster.
                          properties:
                            addresses:
                              description: Addresses are more nodes to ask for the
                                others, as HOST:PORT.
                              items:
                                maxLength: 260
                                pattern: ^[^\s/@]+:[0-9]{1,5}$
                                type: string
                              maxItems: 8
                              type: array
                              x-kubernetes-list-type: set
                          type: object
                        countWhilePaused:
                          description: CountWhilePaused keeps nodes for the jobs that
                            wait in a paused queue.
                          type: boolean
                        passwordFrom:
                          description: PasswordFrom reads the password from a Secret.
                            The user is the URL's.
                          properties:
                            key:
                              description: Key is the key within the Secret.
                              maxLength: 253
                              pattern: ^[-._a-zA-Z0-9]+$
                              type: string
                            name:
                              description: Name is the Secret's name.
                              maxLength: 253
                              pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                              type: string
                          required:
                          - key
                          - name
                          type: object
                        prefix:
                          default: bull
                          description: |-
                            Prefix is the queue's prefix option. On Redis Cluster it or the name has a
                            hash tag, such as {bull}.
                          maxLength: 256
                          minLength: 1
                          type: string
                        queue:
                          description: Queue is the queue's name.
                          maxLength: 256
                          minLength: 1
                          type: string
                        sentinel:
                          description: |-
                            Sentinel makes the URL's host a Sentinel, which is asked for the master.
                            The user, password and database are still the master's.
                          properties:
                            addresses:
                              description: Addresses are more Sentinels, as HOST:PORT.
                              items:
                                maxLength: 260
                                pattern: ^[^\s/@]+:[0-9]{1,5}$
                                type: string
                              maxItems: 8
                              type: array
                              x-kubernetes-list-type: set
                            masterName:
                              description: MasterName is the name under which they
                                monitor it.
                              maxLength: 253
                              minLength: 1
                              type: string
                            passwordFrom:
                              description: PasswordFrom reads the Sentinels' own password
                                from a Secret.
                              properties:
                                key:
                                  description: Key is the key within the Secret.
                                  maxLength: 253
                                  pattern: ^[-._a-zA-Z0-9]+$
                                  type: string
                                name:
                                  description: Name is the Secret's name.
                                  maxLength: 253
                                  pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                  type: string
                              required:
                              - key
                              - name
                              type: object
                            username:
                              description: Username logs in to the Sentinels.
                              maxLength: 253
                              type: string
                          required:
                          - masterName
                          type: object
                        tls:
                          description: TLS turns TLS on, and can name a private CA
                            or a client certificate.
                          properties:
                            caFrom:
                              description: CAFrom holds the certificates to trust,
                                in PEM, in place of the system's.
                              properties:
                                key:
                                  description: Key is the key within the Secret.
                                  maxLength: 253
                                  pattern: ^[-._a-zA-Z0-9]+$
                                  type: string
                                name:
                                  description: Name is the Secret's name.
                                  maxLength: 253
                                  pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                  type: string
                              required:
                              - key
                              - name
                              type: object
                            certFrom:
                              description: CertFrom holds the client's certificate,
                                in PEM.
                              properties:
                                key:
                                  description: Key is the key within the Secret.
                                  maxLength: 253
                                  pattern: ^[-._a-zA-Z0-9]+$
                                  type: string
                                name:
                                  description: Name is the Secret's name.
                                  maxLength: 253
                                  pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                  type: string
                              required:
                              - key
                              - name
                              type: object
                            keyFrom:
                              description: KeyFrom holds the client's private key,
                                in PEM.
                              properties:
                                key:
                                  description: Key is the key within the Secret.
                                  maxLength: 253
                                  pattern: ^[-._a-zA-Z0-9]+$
                                  type: string
                                name:
                                  description: Name is the Secret's name.
                                  maxLength: 253
                                  pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                  type: string
                              required:
                              - key
                              - name
                              type: object
                            serverName:
                              description: ServerName is the name on the server's
                                certificate, if it is not the URL's host.
                              maxLength: 253
                              type: string
                          type: object
                          x-kubernetes-validations:
                          - message: set both certFrom and keyFrom, or neither
                            rule: has(self.certFrom) == has(self.keyFrom)
                        url:
                          description: URL is the server's address.
                          maxLength: 2048
                          type: string
                        urlFrom:
                          description: URLFrom reads the URL from a Secret. Use it
                            when the URL has a password.
                          properties:
                            key:
                              description: Key is the key within the Secret.
                              maxLength: 253
                              pattern: ^[-._a-zA-Z0-9]+$
                              type: string
                            name:
                              description: Name is the Secret's name.
                              maxLength: 253
                              pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                              type: string
                          required:
                          - key
                          - name
                          type: object
                      required:
                      - queue
                      type: object
                      x-kubernetes-validations:
                      - fieldPath: .url
                        message: must be a URL that starts with redis:// or rediss://,
                          or with valkey://, valkeys:// or sentinel://
                        rule: '!has(self.url) || self.url.matches(''^(rediss?|valkeys?|sentinel)://[^\\s]+$'')'
                      - message: set sentinel or cluster, not both
                        rule: '!has(self.sentinel) || !has(self.cluster)'
                      - message: set exactly one of url and urlFrom
                        rule: has(self.url) != has(self.urlFrom)
                    celery:
                      description: Celery reads Celery's queues on Redis.
                      properties:
                        acksLate:
                          description: |-
                            AcksLate declares that every task of these queues has acks_late. Without
                            that a running task leaves no trace in Redis, and the queue does not say
                            what is running.
                          type: boolean
                        cluster:
                          description: Cluster makes the URL's host a node of a Redis
                            Cluster.
                          properties:
                            addresses:
                              description: Addresses are more nodes to ask for the
                                others, as HOST:PORT.
                              items:
                                maxLength: 260
                                pattern: ^[^\s/@]+:[0-9]{1,5}$
                                type: string
                              maxItems: 8
                              type: array
                              x-kubernetes-list-type: set
                          type: object
                        keyPrefix:
                          description: KeyPrefix is the transport option global_keyprefix.
                          maxLength: 255
                          type: string
                        passwordFrom:
                          description: PasswordFrom reads the password from a Secret.
                            The user is the URL's.
                          properties:
                            key:
                              description: Key is the key within the Secret.
                              maxLength: 253
                              pattern: ^[-._a-zA-Z0-9]+$
                              type: string
                            name:
                              description: Name is the Secret's name.
                              maxLength: 253
                              pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                              type: string
                          required:
                          - key
                          - name
                          type: object
                        prioritySteps:
                          description: |-
                            PrioritySteps is the transport option priority_steps. When left out, it
                            is 0, 3, 6 and 9.
                          items:
                            format: int32
                            maximum: 255
                            minimum: 0
                            type: integer
                          maxItems: 16
                          type: array
                          x-kubernetes-list-type: set
                        queues:
                          description: Queues are the queues' names. When left out,
                            it is the one named celery.
                          items:
                            maxLength: 255
                            minLength: 1
                            type: string
                          maxItems: 32
                          type: array
                          x-kubernetes-list-type: set
                        sentinel:
                          description: |-
                            Sentinel makes the URL's host a Sentinel, which is asked for the master.
                            The user, password and database are still the master's.
                          properties:
                            addresses:
                              description: Addresses are more Sentinels, as HOST:PORT.
                              items:
                                maxLength: 260
                                pattern: ^[^\s/@]+:[0-9]{1,5}$
                                type: string
                              maxItems: 8
                              type: array
                              x-kubernetes-list-type: set
                            masterName:
                              description: MasterName is the name under which they
                                monitor it.
                              maxLength: 253
                              minLength: 1
                              type: string
                            passwordFrom:
                              description: PasswordFrom reads the Sentinels' own password
                                from a Secret.
                              properties:
                                key:
                                  description: Key is the key within the Secret.
                                  maxLength: 253
                                  pattern: ^[-._a-zA-Z0-9]+$
                                  type: string
                                name:
                                  description: Name is the Secret's name.
                                  maxLength: 253
                                  pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                  type: string
                              required:
                              - key
                              - name
                              type: object
                            username:
                              description: Username logs in to the Sentinels.
                              maxLength: 253
                              type: string
                          required:
                          - masterName
                          type: object
                        separator:
                          description: |-
                            Separator is the transport option sep. When left out, it is kombu's own:
                            the bytes 6 and 22.
                          maxLength: 16
                          minLength: 1
                          type: string
                        tls:
                          description: TLS turns TLS on, and can name a private CA
                            or a client certificate.
                          properties:
                            caFrom:
                              description: CAFrom holds the certificates to trust,
                                in PEM, in place of the system's.
                              properties:
                                key:
                                  description: Key is the key within the Secret.
                                  maxLength: 253
                                  pattern: ^[-._a-zA-Z0-9]+$
                                  type: string
                                name:
                                  description: Name is the Secret's name.
                                  maxLength: 253
                                  pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                  type: string
                              required:
                              - key
                              - name
                              type: object
                            certFrom:
                              description: CertFrom holds the client's certificate,
                                in PEM.
                              properties:
                                key:
                                  description: Key is the key within the Secret.
                                  maxLength: 253
                                  pattern: ^[-._a-zA-Z0-9]+$
                                  type: string
                                name:
                                  description: Name is the Secret's name.
                                  maxLength: 253
                                  pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                  type: string
                              required:
                              - key
                              - name
                              type: object
                            keyFrom:
                              description: KeyFrom holds the client's private key,
                                in PEM.
                              properties:
                                key:
                                  description: Key is the key within the Secret.
                                  maxLength: 253
                                  pattern: ^[-._a-zA-Z0-9]+$
                                  type: string
                                name:
                                  description: Name is the Secret's name.
                                  maxLength: 253
                                  pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                  type: string
                              required:
                              - key
                              - name
                              type: object
                            serverName:
                              description: ServerName is the name on the server's
                                certificate, if it is not the URL's host.
                              maxLength: 253
                              type: string
                          type: object
                          x-kubernetes-validations:
                          - message: set both certFrom and keyFrom, or neither
                            rule: has(self.certFrom) == has(self.keyFrom)
                        unackedKey:
                          description: UnackedKey is the transport option unacked_key.
                            When left out, it is unacked.
                          maxLength: 255
                          type: string
                        url:
                          description: URL is the server's address.
                          maxLength: 2048
                          type: string
                        urlFrom:
                          description: URLFrom reads the URL from a Secret. Use it
                            when the URL has a password.
                          properties:
                            key:
                              description: Key is the key within the Secret.
                              maxLength: 253
                              pattern: ^[-._a-zA-Z0-9]+$
                              type: string
                            name:
                              description: Name is the Secret's name.
                              maxLength: 253
                              pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                              type: string
                          required:
                          - key
                          - name
                          type: object
                      type: object
                      x-kubernetes-validations:
                      - fieldPath: .url
                        message: must be a URL that starts with redis:// or rediss://,
                          or with valkey://, valkeys:// or sentinel://
                        rule: '!has(self.url) || self.url.matches(''^(rediss?|valkeys?|sentinel)://[^\\s]+$'')'
                      - message: set sentinel or cluster, not both
                        rule: '!has(self.sentinel) || !has(self.cluster)'
                      - message: set exactly one of url and urlFrom
                        rule: has(self.url) != has(self.urlFrom)
                    httpJSON:
                      description: HTTPJSON picks the counts from any JSON endpoint.
                      properties:
                        holders:
                          description: |-
                            Holders gives a list with the worker's name once for each running job, or
                            a map from each worker's name to its number of jobs.
                          maxLength: 4096
                          minLength: 1
                          type: string
                        lag:
                          description: |-
                            Lag is how old the endpoint's figures can be, if it does not work them out
                            for each request. When left out it is 0s.
                          maxLength: 32
                          type: string
                          x-kubernetes-validations:
                          - message: must be a duration from 0s to 1h, such as 30s
                            rule: duration(self) >= duration('0s') && duration(self)
                              <= duration('1h')
                        passwordFrom:
                          description: PasswordFrom reads the password from a Secret.
                            The user is the URL's.
                          properties:
                            key:
                              description: Key is the key within the Secret.
                              maxLength: 253
                              pattern: ^[-._a-zA-Z0-9]+$
                              type: string
                            name:
                              description: Name is the Secret's name.
                              maxLength: 253
                              pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                              type: string
                          required:
                          - key
                          - name
                          type: object
                        running:
                          description: Running gives the number of jobs that are taken
                            and not finished.
                          maxLength: 4096
                          minLength: 1
                          type: string
                        tls:
                          description: TLS turns TLS on, and can name a private CA
                            or a client certificate.
                          properties:
                            caFrom:
                              description: CAFrom holds the certificates to trust,
                                in PEM, in place of the system's.
                              properties:
                                key:
                                  description: Key is the key within the Secret.
                                  maxLength: 253
                                  pattern: ^[-._a-zA-Z0-9]+$
                                  type: string
                                name:
                                  description: Name is the Secret's name.
                                  maxLength: 253
                                  pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                  type: string
                              required:
                              - key
                              - name
                              type: object
                            certFrom:
                              description: CertFrom holds the client's certificate,
                                in PEM.
                              properties:
                                key:
                                  description: Key is the key within the Secret.
                                  maxLength: 253
                                  pattern: ^[-._a-zA-Z0-9]+$
                                  type: string
                                name:
                                  description: Name is the Secret's name.
                                  maxLength: 253
                                  pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                  type: string
                              required:
                              - key
                              - name
                              type: object
                            keyFrom:
                              description: KeyFrom holds the client's private key,
                                in PEM.
                              properties:
                                key:
                                  description: Key is the key within the Secret.
                                  maxLength: 253
                                  pattern: ^[-._a-zA-Z0-9]+$
                                  type: string
                                name:
                                  description: Name is the Secret's name.
                                  maxLength: 253
                                  pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                  type: string
                              required:
                              - key
                              - name
                              type: object
                            serverName:
                              description: ServerName is the name on the server's
                                certificate, if it is not the URL's host.
                              maxLength: 253
                              type: string
                          type: object
                          x-kubernetes-validations:
                          - message: set both certFrom and keyFrom, or neither
                            rule: has(self.certFrom) == has(self.keyFrom)
                        tokenFrom:
                          description: TokenFrom holds a bearer token.
                          properties:
                            key:
                              description: Key is the key within the Secret.
                              maxLength: 253
                              pattern: ^[-._a-zA-Z0-9]+$
                              type: string
                            name:
                              description: Name is the Secret's name.
                              maxLength: 253
                              pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                              type: string
                          required:
                          - key
                          - name
                          type: object
                        url:
                          description: URL is the server's address.
                          maxLength: 2048
                          type: string
                        urlFrom:
                          description: URLFrom reads the URL from a Secret. Use it
                            when the URL has a password.
                          properties:
                            key:
                              description: Key is the key within the Secret.
                              maxLength: 253
                              pattern: ^[-._a-zA-Z0-9]+$
                              type: string
                            name:
                              description: Name is the Secret's name.
                              maxLength: 253
                              pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                              type: string
                          required:
                          - key
                          - name
                          type: object
                        waiting:
                          description: Waiting gives the number of jobs that no worker
                            has taken, such as body.queued.
                          maxLength: 4096
                          minLength: 1
                          type: string
                      required:
                      - waiting
                      type: object
                      x-kubernetes-validations:
                      - fieldPath: .url
                        message: must be a URL that starts with http:// or https://
                        rule: '!has(self.url) || self.url.matches(''^https?://'')'
                      - message: set at most one of passwordFrom and tokenFrom
                        rule: '!has(self.passwordFrom) || !has(self.tokenFrom)'
                      - fieldPath: .holders
                        message: holders needs running, which shows whether any holder
                          is missing
                        rule: '!has(self.holders) || has(self.running)'
                      - message: set exactly one of url and urlFrom
                        rule: has(self.url) != has(self.urlFrom)
                    kafka:
                      description: Kafka reads the lag of a Kafka consumer group.
                      properties:
                        brokers:
                          description: Brokers are the bootstrap servers, each as
                            HOST:PORT.
                          items:
                            maxLength: 259
                            pattern: ^([-._a-zA-Z0-9]+|\[[:.a-fA-F0-9]+\]):[0-9]{1,5}$
                            type: string
                          maxItems: 16
                          minItems: 1
                          type: array
                          x-kubernetes-list-type: atomic
                        commitsAfterJob:
                          description: |-
                            CommitsAfterJob says that a worker commits a record's offset only when its
                            job has ended. Running jobs and their holders are known only if this is true.
                          type: boolean
                        group:
                          description: Group is the workers' group.id.
                          maxLength: 255
                          minLength: 1
                          type: string
                        jobsPerPartition:
                          description: |-
                            JobsPerPartition is how many records of one partition a worker runs at
                            once. When left out it is 1.
                          format: int32
                          maximum: 10000
                          minimum: 1
                          type: integer
                        offsetReset:
                          description: |-
                            OffsetReset is the workers' auto.offset.reset. When left out it is Latest, and
                            one worker is kept for as long as any partition has no committed offset.
                          enum:
                          - Earliest
                          - Latest
                          type: string
                        sasl:
                          description: SASL logs in with a user and a password.
                          properties:
                            mechanism:
                              description: Mechanism is the one that the brokers'
                                listener has enabled.
                              enum:
                              - PLAIN
                              - SCRAM-SHA-256
                              - SCRAM-SHA-512
                              type: string
                            passwordFrom:
                              description: |-
                                PasswordFrom holds the password. Its Secret must allow every broker that
                                the cluster advertises.
                              properties:
                                key:
                                  description: Key is the key within the Secret.
                                  maxLength: 253
                                  pattern: ^[-._a-zA-Z0-9]+$
                                  type: string
                                name:
                                  description: Name is the Secret's name.
                                  maxLength: 253
                                  pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                  type: string
                              required:
                              - key
                              - name
                              type: object
                            username:
                              description: Username is the user's name.
                              maxLength: 255
                              minLength: 1
                              type: string
                          required:
                          - mechanism
                          - passwordFrom
                          - username
                          type: object
                        tls:
                          description: TLS turns TLS on, and can name a private CA
                            or a client certificate.
                          properties:
                            caFrom:
                              description: CAFrom holds the certificates to trust,
                                in PEM, in place of the system's.
                              properties:
                                key:
                                  description: Key is the key within the Secret.
                                  maxLength: 253
                                  pattern: ^[-._a-zA-Z0-9]+$
                                  type: string
                                name:
                                  description: Name is the Secret's name.
                                  maxLength: 253
                                  pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                  type: string
                              required:
                              - key
                              - name
                              type: object
                            certFrom:
                              description: CertFrom holds the client's certificate,
                                in PEM.
                              properties:
                                key:
                                  description: Key is the key within the Secret.
                                  maxLength: 253
                                  pattern: ^[-._a-zA-Z0-9]+$
                                  type: string
                                name:
                                  description: Name is the Secret's name.
                                  maxLength: 253
                                  pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                  type: string
                              required:
                              - key
                              - name
                              type: object
                            keyFrom:
                              description: KeyFrom holds the client's private key,
                                in PEM.
                              properties:
                                key:
                                  description: Key is the key within the Secret.
                                  maxLength: 253
                                  pattern: ^[-._a-zA-Z0-9]+$
                                  type: string
                                name:
                                  description: Name is the Secret's name.
                                  maxLength: 253
                                  pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                  type: string
                              required:
                              - key
                              - name
                              type: object
                            serverName:
                              description: ServerName is the name on the server's
                                certificate, if it is not the URL's host.
                              maxLength: 253
                              type: string
                          type: object
                          x-kubernetes-validations:
                          - message: set both certFrom and keyFrom, or neither
                            rule: has(self.certFrom) == has(self.keyFrom)
                        topics:
                          description: Topics are those that the workers subscribe
                            to.
                          items:
                            maxLength: 249
                            pattern: ^[-._a-zA-Z0-9]+$
                            type: string
                          maxItems: 32
                          minItems: 1
                          type: array
                          x-kubernetes-list-type: set
                      required:
                      - brokers
                      - group
                      - topics
                      type: object
                    lookAhead:
                      description: |-
                        LookAhead is how soon a scheduled or retried job must be due to count as
                        waiting. When left out it is the time that the pool's last node took to
                        come into service, and 3m at least.
                      maxLength: 32
                      type: string
                      x-kubernetes-validations:
                      - message: must be a duration from 0s to 24h, such as 3m
                        rule: duration(self) >= duration('0s') && duration(self) <=
                          duration('24h')
                    maxConcurrency:
                      description: |-
                        MaxConcurrency is the most jobs of this queue that can usefully run at
                        once. Those waiting beyond it add no demand.
                      format: int32
                      minimum: 0
                      type: integer
                    name:
                      description: Name identifies the queue in status and in the
                        webhook's path.
                      maxLength: 63
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                      type: string
                    nats:
                      description: NATS reads a JetStream consumer.
                      properties:
                        consumer:
                          description: Consumer is the name of the durable consumer
                            that the workers share.
                          maxLength: 255
                          pattern: ^[^\s.*>/\\]+$
                          type: string
                        credentialsFrom:
                          description: CredentialsFrom holds a credentials file, with
                            a user's JWT and seed.
                          properties:
                            key:
                              description: Key is the key within the Secret.
                              maxLength: 253
                              pattern: ^[-._a-zA-Z0-9]+$
                              type: string
                            name:
                              description: Name is the Secret's name.
                              maxLength: 253
                              pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                              type: string
                          required:
                          - key
                          - name
                          type: object
                        domain:
                          description: Domain is the JetStream domain, for a stream
                            across a leaf node.
                          maxLength: 255
                          pattern: ^[^\s.*>/\\]+$
                          type: string
                        passwordFrom:
                          description: PasswordFrom reads the password from a Secret.
                            The user is the URL's.
                          properties:
                            key:
                              description: Key is the key within the Secret.
                              maxLength: 253
                              pattern: ^[-._a-zA-Z0-9]+$
                              type: string
                            name:
                              description: Name is the Secret's name.
                              maxLength: 253
                              pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                              type: string
                          required:
                          - key
                          - name
                          type: object
                        stream:
                          description: Stream is the stream's name.
                          maxLength: 255
                          pattern: ^[^\s.*>/\\]+$
                          type: string
                        tls:
                          description: TLS turns TLS on, and can name a private CA
                            or a client certificate.
                          properties:
                            caFrom:
                              description: CAFrom holds the certificates to trust,
                                in PEM, in place of the system's.
                              properties:
                                key:
                                  description: Key is the key within the Secret.
                                  maxLength: 253
                                  pattern: ^[-._a-zA-Z0-9]+$
                                  type: string
                                name:
                                  description: Name is the Secret's name.
                                  maxLength: 253
                                  pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                  type: string
                              required:
                              - key
                              - name
                              type: object
                            certFrom:
                              description: CertFrom holds the client's certificate,
                                in PEM.
                              properties:
                                key:
                                  description: Key is the key within the Secret.
                                  maxLength: 253
                                  pattern: ^[-._a-zA-Z0-9]+$
                                  type: string
                                name:
                                  description: Name is the Secret's name.
                                  maxLength: 253
                                  pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                  type: string
                              required:
                              - key
                              - name
                              type: object
                            keyFrom:
                              description: KeyFrom holds the client's private key,
                                in PEM.
                              properties:
                                key:
                                  description: Key is the key within the Secret.
                                  maxLength: 253
                                  pattern: ^[-._a-zA-Z0-9]+$
                                  type: string
                                name:
                                  description: Name is the Secret's name.
                                  maxLength: 253
                                  pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                  type: string
                              required:
                              - key
                              - name
                              type: object
                            serverName:
                              description: ServerName is the name on the server's
                                certificate, if it is not the URL's host.
                              maxLength: 253
                              type: string
                          type: object
                          x-kubernetes-validations:
                          - message: set both certFrom and keyFrom, or neither
                            rule: has(self.certFrom) == has(self.keyFrom)
                        tokenFrom:
                          description: TokenFrom holds a token to log in with.
                          properties:
                            key:
                              description: Key is the key within the Secret.
                              maxLength: 253
                              pattern: ^[-._a-zA-Z0-9]+$
                              type: string
                            name:
                              description: Name is the Secret's name.
                              maxLength: 253
                              pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                              type: string
                          required:
                          - key
                          - name
                          type: object
                        url:
                          description: URL is the server's address.
                          maxLength: 2048
                          type: string
                        urlFrom:
                          description: URLFrom reads the URL from a Secret. Use it
                            when the URL has a password.
                          properties:
                            key:
                              description: Key is the key within the Secret.
                              maxLength: 253
                              pattern: ^[-._a-zA-Z0-9]+$
                              type: string
                            name:
                              description: Name is the Secret's name.
                              maxLength: 253
                              pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                              type: string
                          required:
                          - key
                          - name
                          type: object
                      required:
                      - consumer
                      - stream
                      type: object
                      x-kubernetes-validations:
                      - fieldPath: .url
                        message: must be a URL that starts with nats:// or tls://
                        rule: '!has(self.url) || self.url.matches(''^(nats|tls)://'')'
                      - message: set at most one of passwordFrom, tokenFrom and credentialsFrom
                        rule: '(has(self.passwordFrom) ? 1 : 0) + (has(self.tokenFrom)
                          ? 1 : 0) + (has(self.credentialsFrom) ? 1 : 0) <= 1'
                      - message: set exactly one of url and urlFrom
                        rule: has(self.url) != has(self.urlFrom)
                    pods:
                      description: Pods counts the unfinished pods of a selector.
                      properties:
                        matchLabels:
                          additionalProperties:
                            type: string
                          description: MatchLabels are labels that every such pod
                            carries.
                          maxProperties: 10
                          minProperties: 1
                          type: object
                        namespace:
                          description: Namespace is where the pods are. When left
                            out it is that of the workers.
                          maxLength: 63
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                          type: string
                      required:
                      - matchLabels
                      type: object
                    pollInterval:
                      description: |-
                        PollInterval is the time between readings. When left out, the source's
                        own default applies. A webhook is not polled.
                      maxLength: 32
                      type: string
                      x-kubernetes-validations:
                      - message: must be a duration from 100ms to 24h, such as 1s
                        rule: duration(self) >= duration('100ms') && duration(self)
                          <= duration('24h')
                    postgres:
                      description: Postgres runs a read-only query on PostgreSQL.
                      properties:
                        passwordFrom:
                          description: PasswordFrom reads the password from a Secret.
                            The user is the URL's.
                          properties:
                            key:
                              description: Key is the key within the Secret.
                              maxLength: 253
                              pattern: ^[-._a-zA-Z0-9]+$
                              type: string
                            name:
                              description: Name is the Secret's name.
                              maxLength: 253
                              pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                              type: string
                          required:
                          - key
                          - name
                          type: object
                        query:
                          description: |-
                            Query is one statement that returns one row. It has the integer column
                            waiting, and optionally the integer running and the text array holders,
                            which has the worker's name once for each running job.
                          maxLength: 8192
                          minLength: 1
                          type: string
                        timeout:
                          description: Timeout is how long the query may run. When
                            left out it is 3s.
                          maxLength: 32
                          type: string
                          x-kubernetes-validations:
                          - message: must be a duration from 10ms to 4s, such as 3s
                            rule: duration(self) >= duration('10ms') && duration(self)
                              <= duration('4s')
                        tls:
                          description: TLS turns TLS on, and can name a private CA
                            or a client certificate.
                          properties:
                            caFrom:
                              description: CAFrom holds the certificates to trust,
                                in PEM, in place of the system's.
                              properties:
                                key:
                                  description: Key is the key within the Secret.
                                  maxLength: 253
                                  pattern: ^[-._a-zA-Z0-9]+$
                                  type: string
                                name:
                                  description: Name is the Secret's name.
                                  maxLength: 253
                                  pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                  type: string
                              required:
                              - key
                              - name
                              type: object
                            certFrom:
                              description: CertFrom holds the client's certificate,
                                in PEM.
                              properties:
                                key:
                                  description: Key is the key within the Secret.
                                  maxLength: 253
                                  pattern: ^[-._a-zA-Z0-9]+$
                                  type: string
                                name:
                                  description: Name is the Secret's name.
                                  maxLength: 253
                                  pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                  type: string
                              required:
                              - key
                              - name
                              type: object
                            keyFrom:
                              description: KeyFrom holds the client's private key,
                                in PEM.
                              properties:
                                key:
                                  description: Key is the key within the Secret.
                                  maxLength: 253
                                  pattern: ^[-._a-zA-Z0-9]+$
                                  type: string
                                name:
                                  description: Name is the Secret's name.
                                  maxLength: 253
                                  pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                  type: string
                              required:
                              - key
                              - name
                              type: object
                            serverName:
                              description: ServerName is the name on the server's
                                certificate, if it is not the URL's host.
                              maxLength: 253
                              type: string
                          type: object
                          x-kubernetes-validations:
                          - message: set both certFrom and keyFrom, or neither
                            rule: has(self.certFrom) == has(self.keyFrom)
                        url:
                          description: URL is the server's address.
                          maxLength: 2048
                          type: string
                        urlFrom:
                          description: URLFrom reads the URL from a Secret. Use it
                            when the URL has a password.
                          properties:
                            key:
                              description: Key is the key within the Secret.
                              maxLength: 253
                              pattern: ^[-._a-zA-Z0-9]+$
                              type: string
                            name:
                              description: Name is the Secret's name.
                              maxLength: 253
                              pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                              type: string
                          required:
                          - key
                          - name
                          type: object
                      required:
                      - query
                      type: object
                      x-kubernetes-validations:
                      - fieldPath: .url
                        message: must be a URL that starts with postgres:// or postgresql://
                        rule: '!has(self.url) || self.url.matches(''^postgres(ql)?([+][a-z0-9_]+)?://'')'
                      - message: set exactly one of url and urlFrom
                        rule: has(self.url) != has(self.urlFrom)
                    prometheus:
                      description: Prometheus runs instant queries on Prometheus.
                      properties:
                        holderLabel:
                          description: |-
                            HolderLabel is the label that names the worker in the series of holders.
                            When left out it is "pod".
                          maxLength: 253
                          minLength: 1
                          type: string
                        holders:
                          description: 'Holders is a query for one series per worker:
                            the jobs that it holds.'
                          maxLength: 4096
                          minLength: 1
                          type: string
                        maxAge:
                          description: |-
                            MaxAge is how old the samples may be before the queue is unknown. When
                            left out it is 5m, which is how far back Prometheus looks by default.
                          maxLength: 32
                          type: string
                          x-kubernetes-validations:
                          - message: must be a duration from 1s to 1h, such as 2m
                            rule: duration(self) >= duration('1s') && duration(self)
                              <= duration('1h')
                        passwordFrom:
                          description: PasswordFrom reads the password from a Secret.
                            The user is the URL's.
                          properties:
                            key:
                              description: Key is the key within the Secret.
                              maxLength: 253
                              pattern: ^[-._a-zA-Z0-9]+$
                              type: string
                            name:
                              description: Name is the Secret's name.
                              maxLength: 253
                              pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                              type: string
                          required:
                          - key
                          - name
                          type: object
                        running:
                          description: 'Running is a query for one number: the jobs
                            that are taken and not finished.'
                          maxLength: 4096
                          minLength: 1
                          type: string
                        sampledAt:
                          description: |-
                            SampledAt is a query for the Unix time of the oldest sample behind the
                            other queries, such as min(timestamp(jobs_waiting)). When it is left out,
                            every reading is taken to be maxAge old.
                          maxLength: 4096
                          minLength: 1
                          type: string
                        tls:
                          description: TLS turns TLS on, and can name a private CA
                            or a client certificate.
                          properties:
                            caFrom:
                              description: CAFrom holds the certificates to trust,
                                in PEM, in place of the system's.
                              properties:
                                key:
                                  description: Key is the key within the Secret.
                                  maxLength: 253
                                  pattern: ^[-._a-zA-Z0-9]+$
                                  type: string
                                name:
                                  description: Name is the Secret's name.
                                  maxLength: 253
                                  pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                  type: string
                              required:
                              - key
                              - name
                              type: object
                            certFrom:
                              description: CertFrom holds the client's certificate,
                                in PEM.
                              properties:
                                key:
                                  description: Key is the key within the Secret.
                                  maxLength: 253
                                  pattern: ^[-._a-zA-Z0-9]+$
                                  type: string
                                name:
                                  description: Name is the Secret's name.
                                  maxLength: 253
                                  pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                  type: string
                              required:
                              - key
                              - name
                              type: object
                            keyFrom:
                              description: KeyFrom holds the client's private key,
                                in PEM.
                              properties:
                                key:
                                  description: Key is the key within the Secret.
                                  maxLength: 253
                                  pattern: ^[-._a-zA-Z0-9]+$
                                  type: string
                                name:
                                  description: Name is the Secret's name.
                                  maxLength: 253
                                  pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                  type: string
                              required:
                              - key
                              - name
                              type: object
                            serverName:
                              description: ServerName is the name on the server's
                                certificate, if it is not the URL's host.
                              maxLength: 253
                              type: string
                          type: object
                          x-kubernetes-validations:
                          - message: set both certFrom and keyFrom, or neither
                            rule: has(self.certFrom) == has(self.keyFrom)
                        tokenFrom:
                          description: TokenFrom holds a bearer token.
                          properties:
                            key:
                              description: Key is the key within the Secret.
                              maxLength: 253
                              pattern: ^[-._a-zA-Z0-9]+$
                              type: string
                            name:
                              description: Name is the Secret's name.
                              maxLength: 253
                              pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                              type: string
                          required:
                          - key
                          - name
                          type: object
                        url:
                          description: URL is the server's address.
                          maxLength: 2048
                          type: string
                        urlFrom:
                          description: URLFrom reads the URL from a Secret. Use it
                            when the URL has a password.
                          properties:
                            key:
                              description: Key is the key within the Secret.
                              maxLength: 253
                              pattern: ^[-._a-zA-Z0-9]+$
                              type: string
                            name:
                              description: Name is the Secret's name.
                              maxLength: 253
                              pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                              type: string
                          required:
                          - key
                          - name
                          type: object
                        waiting:
                          description: 'Waiting is a query for one number: the jobs
                            that no worker has taken.'
                          maxLength: 4096
                          minLength: 1
                          type: string
                      required:
                      - waiting
                      type: object
                      x-kubernetes-validations:
                      - fieldPath: .url
                        message: must be a URL that starts with http:// or https://
                        rule: '!has(self.url) || self.url.matches(''^https?://'')'
                      - message: set at most one of passwordFrom and tokenFrom
                        rule: '!has(self.passwordFrom) || !has(self.tokenFrom)'
                      - fieldPath: .holders
                        message: holders needs running, which shows whether any holder
                          is missing
                        rule: '!has(self.holders) || has(self.running)'
                      - fieldPath: .maxAge
                        message: a maxAge below 5m needs sampledAt
                        rule: '!has(self.maxAge) || has(self.sampledAt) || duration(self.maxAge)
                          >= duration(''5m'')'
                      - message: set exactly one of url and urlFrom
                        rule: has(self.url) != has(self.urlFrom)
                    pubsub:
                      description: PubSub reads the backlog of a Google Cloud Pub/Sub
                        subscription.
                      properties:
                        project:
                          description: Project is the ID of the subscription's project,
                            not its number.
                          maxLength: 100
                          pattern: ^([a-z0-9][-a-z0-9.]*:)?[a-z]([-a-z0-9]*[a-z0-9])?$
                          type: string
                        subscription:
                          description: Subscription is the subscription's ID, without
                            projects/PROJECT/subscriptions/.
                          maxLength: 255
                          minLength: 3
                          pattern: ^[A-Za-z][-_.~+%0-9A-Za-z]*$
                          type: string
                      required:
                      - project
                      - subscription
                      type: object
                    rabbitmq:
                      description: RabbitMQ reads a RabbitMQ queue.
                      properties:
                        acksLate:
                          description: |-
                            AcksLate declares that workers acknowledge a message only when its job
                            ends. Without that a running job may leave no trace in RabbitMQ, and the
                            queue does not say what is running.
                          type: boolean
                        celeryETAs:
                          description: |-
                            CeleryETAs counts a ready Celery task only once its ETA is within lookAhead.
                            To see an ETA, ebbtide takes the message and puts it back, which marks it as
                            redelivered. It needs a classic queue, and the read permission on it.
                          type: boolean
                        passwordFrom:
                          description: PasswordFrom reads the password from a Secret.
                            The user is the URL's.
                          properties:
                            key:
                              description: Key is the key within the Secret.
                              maxLength: 253
                              pattern: ^[-._a-zA-Z0-9]+$
                              type: string
                            name:
                              description: Name is the Secret's name.
                              maxLength: 253
                              pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                              type: string
                          required:
                          - key
                          - name
                          type: object
                        queue:
                          description: Queue is the queue's name.
                          maxLength: 255
                          minLength: 1
                          type: string
                        statisticsInterval:
                          description: |-
                            StatisticsInterval is the broker's collect_statistics_interval, which its
                            API does not tell. When left out it is RabbitMQ's default, 5s.
                          maxLength: 32
                          type: string
                          x-kubernetes-validations:
                          - message: must be a duration from 1s to 1h, such as 5s
                            rule: duration(self) >= duration('1s') && duration(self)
                              <= duration('1h')
                        tls:
                          description: TLS turns TLS on, and can name a private CA
                            or a client certificate.
                          properties:
                            caFrom:
                              description: CAFrom holds the certificates to trust,
                                in PEM, in place of the system's.
                              properties:
                                key:
                                  description: Key is the key within the Secret.
                                  maxLength: 253
                                  pattern: ^[-._a-zA-Z0-9]+$
                                  type: string
                                name:
                                  description: Name is the Secret's name.
                                  maxLength: 253
                                  pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                  type: string
                              required:
                              - key
                              - name
                              type: object
                            certFrom:
                              description: CertFrom holds the client's certificate,
                                in PEM.
                              properties:
                                key:
                                  description: Key is the key within the Secret.
                                  maxLength: 253
                                  pattern: ^[-._a-zA-Z0-9]+$
                                  type: string
                                name:
                                  description: Name is the Secret's name.
                                  maxLength: 253
                                  pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                  type: string
                              required:
                              - key
                              - name
                              type: object
                            keyFrom:
                              description: KeyFrom holds the client's private key,
                                in PEM.
                              properties:
                                key:
                                  description: Key is the key within the Secret.
                                  maxLength: 253
                                  pattern: ^[-._a-zA-Z0-9]+$
                                  type: string
                                name:
                                  description: Name is the Secret's name.
                                  maxLength: 253
                                  pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                  type: string
                              required:
                              - key
                              - name
                              type: object
                            serverName:
                              description: ServerName is the name on the server's
                                certificate, if it is not the URL's host.
                              maxLength: 253
                              type: string
                          type: object
                          x-kubernetes-validations:
                          - message: set both certFrom and keyFrom, or neither
                            rule: has(self.certFrom) == has(self.keyFrom)
                        url:
                          description: URL is the server's address.
                          maxLength: 2048
                          type: string
                        urlFrom:
                          description: URLFrom reads the URL from a Secret. Use it
                            when the URL has a password.
                          properties:
                            key:
                              description: Key is the key within the Secret.
                              maxLength: 253
                              pattern: ^[-._a-zA-Z0-9]+$
                              type: string
                            name:
                              description: Name is the Secret's name.
                              maxLength: 253
                              pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                              type: string
                          required:
                          - key
                          - name
                          type: object
                        vhost:
                          description: VHost is the queue's virtual host. When left
                            out it is "/".
                          maxLength: 255
                          minLength: 1
                          type: string
                      required:
                      - queue
                      type: object
                      x-kubernetes-validations:
                      - fieldPath: .url
                        message: must be the management API's URL, such as http://USER@rabbitmq:15672,
                          and not amqp://
                        rule: '!has(self.url) || self.url.matches(''^https?://'')'
                      - message: set exactly one of url and urlFrom
                        rule: has(self.url) != has(self.urlFrom)
                    redisList:
                      description: RedisList reads Redis lists.
                      properties:
                        cluster:
                          description: Cluster makes the URL's host a node of a Redis
                            Cluster.
                          properties:
                            addresses:
                              description: Addresses are more nodes to ask for the
                                others, as HOST:PORT.
                              items:
                                maxLength: 260
                                pattern: ^[^\s/@]+:[0-9]{1,5}$
                                type: string
                              maxItems: 8
                              type: array
                              x-kubernetes-list-type: set
                          type: object
                        lists:
                          description: Lists are the keys of the lists in which jobs
                            wait.
                          items:
                            maxLength: 1024
                            minLength: 1
                            type: string
                          maxItems: 32
                          minItems: 1
                          type: array
                          x-kubernetes-list-type: set
                        passwordFrom:
                          description: PasswordFrom reads the password from a Secret.
                            The user is the URL's.
                          properties:
                            key:
                              description: Key is the key within the Secret.
                              maxLength: 253
                              pattern: ^[-._a-zA-Z0-9]+$
                              type: string
                            name:
                              description: Name is the Secret's name.
                              maxLength: 253
                              pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                              type: string
                          required:
                          - key
                          - name
                          type: object
                        processingLists:
                          description: |-
                            ProcessingLists are the keys of the lists in which all workers keep the
                            jobs that they run.
                          items:
                            maxLength: 1024
                            minLength: 1
                            type: string
                          maxItems: 32
                          type: array
                          x-kubernetes-list-type: set
                        processingPattern:
                          description: |-
                            ProcessingPattern is the key of each worker's own processing list, with
                            one * in place of the worker's name, such as "processing:*". It names holders.
                          maxLength: 1024
                          pattern: ^([^*]+\*[^*]*|\*[^*]+)$
                          type: string
                        sentinel:
                          description: |-
                            Sentinel makes the URL's host a Sentinel, which is asked for the master.
                            The user, password and database are still the master's.
                          properties:
                            addresses:
                              description: Addresses are more Sentinels, as HOST:PORT.
                              items:
                                maxLength: 260
                                pattern: ^[^\s/@]+:[0-9]{1,5}$
                                type: string
                              maxItems: 8
                              type: array
                              x-kubernetes-list-type: set
                            masterName:
                              description: MasterName is the name under which they
                                monitor it.
                              maxLength: 253
                              minLength: 1
                              type: string
                            passwordFrom:
                              description: PasswordFrom reads the Sentinels' own password
                                from a Secret.
                              properties:
                                key:
                                  description: Key is the key within the Secret.
                                  maxLength: 253
                                  pattern: ^[-._a-zA-Z0-9]+$
                                  type: string
                                name:
                                  description: Name is the Secret's name.
                                  maxLength: 253
                                  pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                  type: string
                              required:
                              - key
                              - name
                              type: object
                            username:
                              description: Username logs in to the Sentinels.
                              maxLength: 253
                              type: string
                          required:
                          - masterName
                          type: object
                        tls:
                          description: TLS turns TLS on, and can name a private CA
                            or a client certificate.
                          properties:
                            caFrom:
                              description: CAFrom holds the certificates to trust,
                                in PEM, in place of the system's.
                              properties:
                                key:
                                  description: Key is the key within the Secret.
                                  maxLength: 253
                                  pattern: ^[-._a-zA-Z0-9]+$
                                  type: string
                                name:
                                  description: Name is the Secret's name.
                                  maxLength: 253
                                  pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                  type: string
                              required:
                              - key
                              - name
                              type: object
                            certFrom:
                              description: CertFrom holds the client's certificate,
                                in PEM.
                              properties:
                                key:
                                  description: Key is the key within the Secret.
                                  maxLength: 253
                                  pattern: ^[-._a-zA-Z0-9]+$
                                  type: string
                                name:
                                  description: Name is the Secret's name.
                                  maxLength: 253
                                  pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                  type: string
                              required:
                              - key
                              - name
                              type: object
                            keyFrom:
                              description: KeyFrom holds the client's private key,
                                in PEM.
                              properties:
                                key:
                                  description: Key is the key within the Secret.
                                  maxLength: 253
                                  pattern: ^[-._a-zA-Z0-9]+$
                                  type: string
                                name:
                                  description: Name is the Secret's name.
                                  maxLength: 253
                                  pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                  type: string
                              required:
                              - key
                              - name
                              type: object
                            serverName:
                              description: ServerName is the name on the server's
                                certificate, if it is not the URL's host.
                              maxLength: 253
                              type: string
                          type: object
                          x-kubernetes-validations:
                          - message: set both certFrom and keyFrom, or neither
                            rule: has(self.certFrom) == has(self.keyFrom)
                        url:
                          description: URL is the server's address.
                          maxLength: 2048
                          type: string
                        urlFrom:
                          description: URLFrom reads the URL from a Secret. Use it
                            when the URL has a password.
                          properties:
                            key:
                              description: Key is the key within the Secret.
                              maxLength: 253
                              pattern: ^[-._a-zA-Z0-9]+$
                              type: string
                            name:
                              description: Name is the Secret's name.
                              maxLength: 253
                              pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                              type: string
                          required:
                          - key
                          - name
                          type: object
                      required:
                      - lists
                      type: object
                      x-kubernetes-validations:
                      - message: set processingLists or processingPattern, not both
                        rule: '!has(self.processingLists) || !has(self.processingPattern)'
                      - fieldPath: .url
                        message: must be a URL that starts with redis:// or rediss://,
                          or with valkey://, valkeys:// or sentinel://
                        rule: '!has(self.url) || self.url.matches(''^(rediss?|valkeys?|sentinel)://[^\\s]+$'')'
                      - message: set sentinel or cluster, not both
                        rule: '!has(self.sentinel) || !has(self.cluster)'
                      - message: set exactly one of url and urlFrom
                        rule: has(self.url) != has(self.urlFrom)
                    redisStream:
                      description: RedisStream reads a consumer group of a Redis stream.
                      properties:
                        cluster:
                          description: Cluster makes the URL's host a node of a Redis
                            Cluster.
                          properties:
                            addresses:
                              description: Addresses are more nodes to ask for the
                                others, as HOST:PORT.
                              items:
                                maxLength: 260
                                pattern: ^[^\s/@]+:[0-9]{1,5}$
                                type: string
                              maxItems: 8
                              type: array
                              x-kubernetes-list-type: set
                          type: object
                        group:
                          description: Group is the consumer group that the workers
                            read through.
                          maxLength: 1024
                          minLength: 1
                          type: string
                        passwordFrom:
                          description: PasswordFrom reads the password from a Secret.
                            The user is the URL's.
                          properties:
                            key:
                              description: Key is the key within the Secret.
                              maxLength: 253
                              pattern: ^[-._a-zA-Z0-9]+$
                              type: string
                            name:
                              description: Name is the Secret's name.
                              maxLength: 253
                              pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                              type: string
                          required:
                          - key
                          - name
                          type: object
                        sentinel:
                          description: |-
                            Sentinel makes the URL's host a Sentinel, which is asked for the master.
                            The user, password and database are still the master's.
                          properties:
                            addresses:
                              description: Addresses are more Sentinels, as HOST:PORT.
                              items:
                                maxLength: 260
                                pattern: ^[^\s/@]+:[0-9]{1,5}$
                                type: string
                              maxItems: 8
                              type: array
                              x-kubernetes-list-type: set
                            masterName:
                              description: MasterName is the name under which they
                                monitor it.
                              maxLength: 253
                              minLength: 1
                              type: string
                            passwordFrom:
                              description: PasswordFrom reads the Sentinels' own password
                                from a Secret.
                              properties:
                                key:
                                  description: Key is the key within the Secret.
                                  maxLength: 253
                                  pattern: ^[-._a-zA-Z0-9]+$
                                  type: string
                                name:
                                  description: Name is the Secret's name.
                                  maxLength: 253
                                  pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                  type: string
                              required:
                              - key
                              - name
                              type: object
                            username:
                              description: Username logs in to the Sentinels.
                              maxLength: 253
                              type: string
                          required:
                          - masterName
                          type: object
                        stream:
                          description: Stream is the stream's key.
                          maxLength: 1024
                          minLength: 1
                          type: string
                        tls:
                          description: TLS turns TLS on, and can name a private CA
                            or a client certificate.
                          properties:
                            caFrom:
                              description: CAFrom holds the certificates to trust,
                                in PEM, in place of the system's.
                              properties:
                                key:
                                  description: Key is the key within the Secret.
                                  maxLength: 253
                                  pattern: ^[-._a-zA-Z0-9]+$
                                  type: string
                                name:
                                  description: Name is the Secret's name.
                                  maxLength: 253
                                  pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                  type: string
                              required:
                              - key
                              - name
                              type: object
                            certFrom:
                              description: CertFrom holds the client's certificate,
                                in PEM.
                              properties:
                                key:
                                  description: Key is the key within the Secret.
                                  maxLength: 253
                                  pattern: ^[-._a-zA-Z0-9]+$
                                  type: string
                                name:
                                  description: Name is the Secret's name.
                                  maxLength: 253
                                  pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                  type: string
                              required:
                              - key
                              - name
                              type: object
                            keyFrom:
                              description: KeyFrom holds the client's private key,
                                in PEM.
                              properties:
                                key:
                                  description: Key is the key within the Secret.
                                  maxLength: 253
                                  pattern: ^[-._a-zA-Z0-9]+$
                                  type: string
                                name:
                                  description: Name is the Secret's name.
                                  maxLength: 253
                                  pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                  type: string
                              required:
                              - key
                              - name
                              type: object
                            serverName:
                              description: ServerName is the name on the server's
                                certificate, if it is not the URL's host.
                              maxLength: 253
                              type: string
                          type: object
                          x-kubernetes-validations:
                          - message: set both certFrom and keyFrom, or neither
                            rule: has(self.certFrom) == has(self.keyFrom)
                        url:
                          description: URL is the server's address.
                          maxLength: 2048
                          type: string
                        urlFrom:
                          description: URLFrom reads the URL from a Secret. Use it
                            when the URL has a password.
                          properties:
                            key:
                              description: Key is the key within the Secret.
                              maxLength: 253
                              pattern: ^[-._a-zA-Z0-9]+$
                              type: string
                            name:
                              description: Name is the Secret's name.
                              maxLength: 253
                              pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                              type: string
                          required:
                          - key
                          - name
                          type: object
                      required:
                      - group
                      - stream
                      type: object
                      x-kubernetes-validations:
                      - fieldPath: .url
                        message: must be a URL that starts with redis:// or rediss://,
                          or with valkey://, valkeys:// or sentinel://
                        rule: '!has(self.url) || self.url.matches(''^(rediss?|valkeys?|sentinel)://[^\\s]+$'')'
                      - message: set sentinel or cluster, not both
                        rule: '!has(self.sentinel) || !has(self.cluster)'
                      - message: set exactly one of url and urlFrom
                        rule: has(self.url) != has(self.urlFrom)
                    rq:
                      description: RQ reads RQ's queues.
                      properties:
                        cluster:
                          description: Cluster makes the URL's host a node of a Redis
                            Cluster.
                          properties:
                            addresses:
                              description: Addresses are more nodes to ask for the
                                others, as HOST:PORT.
                              items:
                                maxLength: 260
                                pattern: ^[^\s/@]+:[0-9]{1,5}$
                                type: string
                              maxItems: 8
                              type: array
                              x-kubernetes-list-type: set
                          type: object
                        passwordFrom:
                          description: PasswordFrom reads the password from a Secret.
                            The user is the URL's.
                          properties:
                            key:
                              description: Key is the key within the Secret.
                              maxLength: 253
                              pattern: ^[-._a-zA-Z0-9]+$
                              type: string
                            name:
                              description: Name is the Secret's name.
                              maxLength: 253
                              pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                              type: string
                          required:
                          - key
                          - name
                          type: object
                        queues:
                          description: Queues are the queues' names. When left out,
                            it is the one named default.
                          items:
                            maxLength: 255
                            minLength: 1
                            type: string
                          maxItems: 32
                          type: array
                          x-kubernetes-list-type: set
                        sentinel:
                          description: |-
                            Sentinel makes the URL's host a Sentinel, which is asked for the master.
                            The user, password and database are still the master's.
                          properties:
                            addresses:
                              description: Addresses are more Sentinels, as HOST:PORT.
                              items:
                                maxLength: 260
                                pattern: ^[^\s/@]+:[0-9]{1,5}$
                                type: string
                              maxItems: 8
                              type: array
                              x-kubernetes-list-type: set
                            masterName:
                              description: MasterName is the name under which they
                                monitor it.
                              maxLength: 253
                              minLength: 1
                              type: string
                            passwordFrom:
                              description: PasswordFrom reads the Sentinels' own password
                                from a Secret.
                              properties:
                                key:
                                  description: Key is the key within the Secret.
                                  maxLength: 253
                                  pattern: ^[-._a-zA-Z0-9]+$
                                  type: string
                                name:
                                  description: Name is the Secret's name.
                                  maxLength: 253
                                  pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                  type: string
                              required:
                              - key
                              - name
                              type: object
                            username:
                              description: Username logs in to the Sentinels.
                              maxLength: 253
                              type: string
                          required:
                          - masterName
                          type: object
                        tls:
                          description: TLS turns TLS on, and can name a private CA
                            or a client certificate.
                          properties:
                            caFrom:
                              description: CAFrom holds the certificates to trust,
                                in PEM, in place of the system's.
                              properties:
                                key:
                                  description: Key is the key within the Secret.
                                  maxLength: 253
                                  pattern: ^[-._a-zA-Z0-9]+$
                                  type: string
                                name:
                                  description: Name is the Secret's name.
                                  maxLength: 253
                                  pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                  type: string
                              required:
                              - key
                              - name
                              type: object
                            certFrom:
                              description: CertFrom holds the client's certificate,
                                in PEM.
                              properties:
                                key:
                                  description: Key is the key within the Secret.
                                  maxLength: 253
                                  pattern: ^[-._a-zA-Z0-9]+$
                                  type: string
                                name:
                                  description: Name is the Secret's name.
                                  maxLength: 253
                                  pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                  type: string
                              required:
                              - key
                              - name
                              type: object
                            keyFrom:
                              description: KeyFrom holds the client's private key,
                                in PEM.
                              properties:
                                key:
                                  description: Key is the key within the Secret.
                                  maxLength: 253
                                  pattern: ^[-._a-zA-Z0-9]+$
                                  type: string
                                name:
                                  description: Name is the Secret's name.
                                  maxLength: 253
                                  pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                  type: string
                              required:
                              - key
                              - name
                              type: object
                            serverName:
                              description: ServerName is the name on the server's
                                certificate, if it is not the URL's host.
                              maxLength: 253
                              type: string
                          type: object
                          x-kubernetes-validations:
                          - message: set both certFrom and keyFrom, or neither
                            rule: has(self.certFrom) == has(self.keyFrom)
                        url:
                          description: URL is the server's address.
                          maxLength: 2048
                          type: string
                        urlFrom:
                          description: URLFrom reads the URL from a Secret. Use it
                            when the URL has a password.
                          properties:
                            key:
                              description: Key is the key within the Secret.
                              maxLength: 253
                              pattern: ^[-._a-zA-Z0-9]+$
                              type: string
                            name:
                              description: Name is the Secret's name.
                              maxLength: 253
                              pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                              type: string
                          required:
                          - key
                          - name
                          type: object
                      type: object
                      x-kubernetes-validations:
                      - fieldPath: .url
                        message: must be a URL that starts with redis:// or rediss://,
                          or with valkey://, valkeys:// or sentinel://
                        rule: '!has(self.url) || self.url.matches(''^(rediss?|valkeys?|sentinel)://[^\\s]+$'')'
                      - message: set sentinel or cluster, not both
                        rule: '!has(self.sentinel) || !has(self.cluster)'
                      - message: set exactly one of url and urlFrom
                        rule: has(self.url) != has(self.urlFrom)
                    serviceBus:
                      description: ServiceBus reads an Azure Service Bus queue or
                        subscription.
                      properties:
                        connectionStringFrom:
                          description: ConnectionStringFrom holds a connection string
                            with the Manage right.
                          properties:
                            key:
                              description: Key is the key within the Secret.
                              maxLength: 253
                              pattern: ^[-._a-zA-Z0-9]+$
                              type: string
                            name:
                              description: Name is the Secret's name.
                              maxLength: 253
                              pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                              type: string
                          required:
                          - key
                          - name
                          type: object
                        namespace:
                          description: |-
                            Namespace is the Service Bus namespace's name, without a DNS suffix. It is
                            read with the controller's Azure identity.
                          maxLength: 50
                          pattern: ^[A-Za-z][-0-9A-Za-z]*[0-9A-Za-z]$
                          type: string
                        queue:
                          description: Queue is the queue's name.
                          maxLength: 260
                          pattern: ^[0-9A-Za-z][-_.0-9A-Za-z]*(/[0-9A-Za-z][-_.0-9A-Za-z]*)*$
                          type: string
                        subscription:
                          description: Subscription is the name of a subscription
                            to the topic.
                          maxLength: 50
                          pattern: ^[0-9A-Za-z][-_.0-9A-Za-z]*$
                          type: string
                        topic:
                          description: Topic is the name of the subscription's topic.
                          maxLength: 260
                          pattern: ^[0-9A-Za-z][-_.0-9A-Za-z]*(/[0-9A-Za-z][-_.0-9A-Za-z]*)*$
                          type: string
                      type: object
                      x-kubernetes-validations:
                      - message: set exactly one of namespace and connectionStringFrom
                        rule: has(self.__namespace__) != has(self.connectionStringFrom)
                      - message: set either queue, or topic and subscription
                        rule: 'has(self.queue) ? !has(self.topic) && !has(self.subscription)
                          : has(self.topic) && has(self.subscription)'
                    sidekiq:
                      description: Sidekiq reads Sidekiq's queues.
                      properties:
                        cluster:
                          description: Cluster makes the URL's host a node of a Redis
                            Cluster.
                          properties:
                            addresses:
                              description: Addresses are more nodes to ask for the
                                others, as HOST:PORT.
                              items:
                                maxLength: 260
                                pattern: ^[^\s/@]+:[0-9]{1,5}$
                                type: string
                              maxItems: 8
                              type: array
                              x-kubernetes-list-type: set
                          type: object
                        namespace:
                          description: Namespace is that of the redis-namespace gem,
                            without the final colon.
                          maxLength: 256
                          type: string
                        passwordFrom:
                          description: PasswordFrom reads the password from a Secret.
                            The user is the URL's.
                          properties:
                            key:
                              description: Key is the key within the Secret.
                              maxLength: 253
                              pattern: ^[-._a-zA-Z0-9]+$
                              type: string
                            name:
                              description: Name is the Secret's name.
                              maxLength: 253
                              pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                              type: string
                          required:
                          - key
                          - name
                          type: object
                        queues:
                          default:
                          - default
                          description: Queues are the queues that the workers fetch
                            from. They are summed.
                          items:
                            maxLength: 256
                            minLength: 1
                            type: string
                          maxItems: 64
                          minItems: 1
                          type: array
                          x-kubernetes-list-type: set
                        sentinel:
                          description: |-
                            Sentinel makes the URL's host a Sentinel, which is asked for the master.
                            The user, password and database are still the master's.
                          properties:
                            addresses:
                              description: Addresses are more Sentinels, as HOST:PORT.
                              items:
                                maxLength: 260
                                pattern: ^[^\s/@]+:[0-9]{1,5}$
                                type: string
                              maxItems: 8
                              type: array
                              x-kubernetes-list-type: set
                            masterName:
                              description: MasterName is the name under which they
                                monitor it.
                              maxLength: 253
                              minLength: 1
                              type: string
                            passwordFrom:
                              description: PasswordFrom reads the Sentinels' own password
                                from a Secret.
                              properties:
                                key:
                                  description: Key is the key within the Secret.
                                  maxLength: 253
                                  pattern: ^[-._a-zA-Z0-9]+$
                                  type: string
                                name:
                                  description: Name is the Secret's name.
                                  maxLength: 253
                                  pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                  type: string
                              required:
                              - key
                              - name
                              type: object
                            username:
                              description: Username logs in to the Sentinels.
                              maxLength: 253
                              type: string
                          required:
                          - masterName
                          type: object
                        tls:
                          description: TLS turns TLS on, and can name a private CA
                            or a client certificate.
                          properties:
                            caFrom:
                              description: CAFrom holds the certificates to trust,
                                in PEM, in place of the system's.
                              properties:
                                key:
                                  description: Key is the key within the Secret.
                                  maxLength: 253
                                  pattern: ^[-._a-zA-Z0-9]+$
                                  type: string
                                name:
                                  description: Name is the Secret's name.
                                  maxLength: 253
                                  pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                  type: string
                              required:
                              - key
                              - name
                              type: object
                            certFrom:
                              description: CertFrom holds the client's certificate,
                                in PEM.
                              properties:
                                key:
                                  description: Key is the key within the Secret.
                                  maxLength: 253
                                  pattern: ^[-._a-zA-Z0-9]+$
                                  type: string
                                name:
                                  description: Name is the Secret's name.
                                  maxLength: 253
                                  pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                  type: string
                              required:
                              - key
                              - name
                              type: object
                            keyFrom:
                              description: KeyFrom holds the client's private key,
                                in PEM.
                              properties:
                                key:
                                  description: Key is the key within the Secret.
                                  maxLength: 253
                                  pattern: ^[-._a-zA-Z0-9]+$
                                  type: string
                                name:
                                  description: Name is the Secret's name.
                                  maxLength: 253
                                  pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                  type: string
                              required:
                              - key
                              - name
                              type: object
                            serverName:
                              description: ServerName is the name on the server's
                                certificate, if it is not the URL's host.
                              maxLength: 253
                              type: string
                          type: object
                          x-kubernetes-validations:
                          - message: set both certFrom and keyFrom, or neither
                            rule: has(self.certFrom) == has(self.keyFrom)
                        url:
                          description: URL is the server's address.
                          maxLength: 2048
                          type: string
                        urlFrom:
                          description: URLFrom reads the URL from a Secret. Use it
                            when the URL has a password.
                          properties:
                            key:
                              description: Key is the key within the Secret.
                              maxLength: 253
                              pattern: ^[-._a-zA-Z0-9]+$
                              type: string
                            name:
                              description: Name is the Secret's name.
                              maxLength: 253
                              pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                              type: string
                          required:
                          - key
                          - name
                          type: object
                      type: object
                      x-kubernetes-validations:
                      - fieldPath: .cluster
                        message: Sidekiq does not run on Redis Cluster
                        rule: '!has(self.cluster)'
                      - fieldPath: .url
                        message: must be a URL that starts with redis:// or rediss://,
                          or with valkey://, valkeys:// or sentinel://
                        rule: '!has(self.url) || self.url.matches(''^(rediss?|valkeys?|sentinel)://[^\\s]+$'')'
                      - message: set sentinel or cluster, not both
                        rule: '!has(self.sentinel) || !has(self.cluster)'
                      - message: set exactly one of url and urlFrom
                        rule: has(self.url) != has(self.urlFrom)
                    sqs:
                      description: SQS reads an Amazon SQS queue.
                      properties:
                        acksLate:
                          description: |-
                            AcksLate declares that workers keep a message hidden while its job runs,
                            and delete it only when the job ends. Without that a running job may leave
                            no trace in SQS, and the queue does not say what is running.
                          type: boolean
                        region:
                          description: Region is the queue's region. When left out
                            it is taken from the URL.
                          maxLength: 32
                          pattern: ^[a-z]+(-[a-z]+)+-[0-9]+$
                          type: string
                        roleARN:
                          description: RoleARN is an IAM role to assume for this queue.
                          maxLength: 640
                          pattern: ^arn:aws[-a-z]*:iam::[0-9]{12}:role/[-+=,.@/_0-9A-Za-z]+$
                          type: string
                        url:
                          description: |-
                            URL is the queue's, such as https://sqs.us-east-1.amazonaws.com/111122223333/jobs.
                            It only names the queue: requests go to the region's endpoint.
                          maxLength: 512
                          pattern: ^https?://[-.:0-9A-Za-z]+/[0-9]{12}/[-_0-9A-Za-z]+(\.fifo)?$
                          type: string
                        urlFrom:
                          description: URLFrom reads the URL from a Secret.
                          properties:
                            key:
                              description: Key is the key within the Secret.
                              maxLength: 253
                              pattern: ^[-._a-zA-Z0-9]+$
                              type: string
                            name:
                              description: Name is the Secret's name.
                              maxLength: 253
                              pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                              type: string
                          required:
                          - key
                          - name
                          type: object
                      type: object
                      x-kubernetes-validations:
                      - message: set exactly one of url and urlFrom
                        rule: has(self.url) != has(self.urlFrom)
                    temporal:
                      description: Temporal reads the backlog of a Temporal task queue.
                      properties:
                        address:
                          description: Address is the frontend's gRPC address, as
                            HOST:PORT.
                          maxLength: 259
                          pattern: ^([-._a-zA-Z0-9]+|\[[:.a-fA-F0-9]+\]):[0-9]{1,5}$
                          type: string
                        namespace:
                          description: Namespace is the Temporal namespace. When left
                            out it is "default".
                          maxLength: 255
                          pattern: ^[!-~]+$
                          type: string
                        taskQueue:
                          description: TaskQueue is the task queue's name.
                          maxLength: 1000
                          minLength: 1
                          type: string
                        tls:
                          description: TLS turns TLS on, and can name a private CA
                            or a client certificate.
                          properties:
                            caFrom:
                              description: CAFrom holds the certificates to trust,
                                in PEM, in place of the system's.
                              properties:
                                key:
                                  description: Key is the key within the Secret.
                                  maxLength: 253
                                  pattern: ^[-._a-zA-Z0-9]+$
                                  type: string
                                name:
                                  description: Name is the Secret's name.
                                  maxLength: 253
                                  pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                  type: string
                              required:
                              - key
                              - name
                              type: object
                            certFrom:
                              description: CertFrom holds the client's certificate,
                                in PEM.
                              properties:
                                key:
                                  description: Key is the key within the Secret.
                                  maxLength: 253
                                  pattern: ^[-._a-zA-Z0-9]+$
                                  type: string
                                name:
                                  description: Name is the Secret's name.
                                  maxLength: 253
                                  pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                  type: string
                              required:
                              - key
                              - name
                              type: object
                            keyFrom:
                              description: KeyFrom holds the client's private key,
                                in PEM.
                              properties:
                                key:
                                  description: Key is the key within the Secret.
                                  maxLength: 253
                                  pattern: ^[-._a-zA-Z0-9]+$
                                  type: string
                                name:
                                  description: Name is the Secret's name.
                                  maxLength: 253
                                  pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                  type: string
                              required:
                              - key
                              - name
                              type: object
                            serverName:
                              description: ServerName is the name on the server's
                                certificate, if it is not the URL's host.
                              maxLength: 253
                              type: string
                          type: object
                          x-kubernetes-validations:
                          - message: set both certFrom and keyFrom, or neither
                            rule: has(self.certFrom) == has(self.keyFrom)
                        tokenFrom:
                          description: TokenFrom holds an API key or another bearer
                            token.
                          properties:
                            key:
                              description: Key is the key within the Secret.
                              maxLength: 253
                              pattern: ^[-._a-zA-Z0-9]+$
                              type: string
                            name:
                              description: Name is the Secret's name.
                              maxLength: 253
                              pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                              type: string
                          required:
                          - key
                          - name
                          type: object
                      required:
                      - address
                      - taskQueue
                      type: object
                    webhook:
                      description: Webhook takes readings that are posted to the controller.
                      properties:
                        staleAfter:
                          default: 5m
                          description: StaleAfter is how long a reading stands before
                            the queue is unknown.
                          maxLength: 32
                          type: string
                          x-kubernetes-validations:
                          - message: must be a duration from 1s to 720h, such as 5m
                            rule: duration(self) >= duration('1s') && duration(self)
                              <= duration('720h')
                        tokenFrom:
                          description: |-
                            TokenFrom holds the token that senders present, as a bearer token or as
                            the password of Basic authentication.
                          properties:
                            key:
                              description: Key is the key within the Secret.
                              maxLength: 253
                              pattern: ^[-._a-zA-Z0-9]+$
                              type: string
                            name:
                              description: Name is the Secret's name.
                              maxLength: 253
                              pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                              type: string
                          required:
                          - key
                          - name
                          type: object
                      required:
                      - tokenFrom
                      type: object
                  required:
                  - name
                  type: object
                  x-kubernetes-validations:
                  - message: 'name exactly one source: redisStream, redisList, celery,
                      rq, sidekiq, bullmq, rabbitmq, nats, kafka, temporal, sqs, pubsub,
                      serviceBus, postgres, prometheus, httpJSON, pods or webhook'
                    rule: '[has(self.redisStream), has(self.redisList), has(self.celery),
                      has(self.rq), has(self.sidekiq), has(self.bullmq), has(self.rabbitmq),
                      has(self.nats), has(self.kafka), has(self.temporal), has(self.sqs),
                      has(self.pubsub), has(self.serviceBus), has(self.postgres),
                      has(self.prometheus), has(self.httpJSON), has(self.pods), has(self.webhook)].exists_one(set,
                      set)'
                maxItems: 32
                minItems: 1
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              readyWhen:
                description: ReadyWhen is what a node needs, besides being Ready,
                  to be in service.
                properties:
                  allocatable:
                    additionalProperties:
                      anyOf:
                      - type: integer
                      - type: string
                      pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                      x-kubernetes-int-or-string: true
                    description: Allocatable is the least of each resource that it
                      must offer.
                    maxProperties: 8
                    type: object
                    x-kubernetes-validations:
                    - message: write amounts without an exponent, such as 1 or 30Gi
                      rule: self.all(key, type(self[key]) == int || !self[key].matches('[eE][-+0-9.]'))
                  daemonSets:
                    description: DaemonSets must each have a Ready pod on it. Each
                      is NAMESPACE/NAME.
                    items:
                      maxLength: 317
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?/[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                      type: string
                    maxItems: 16
                    type: array
                    x-kubernetes-list-type: set
                  minReady:
                    description: MinReady is how long a new node must have been healthy
                      without a break.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: must be a duration from 0s to 24h, such as 30s
                      rule: duration(self) >= duration('0s') && duration(self) <=
                        duration('24h')
                type: object
              repairAfter:
                default: 10m
                description: |-
                  RepairAfter is how long a node may be not Ready, or fail readyWhen, before
                  it is removed. That still waits for its jobs: on a node that is not Ready,
                  for up to maxJobDuration.
                maxLength: 32
                type: string
                x-kubernetes-validations:
                - message: must be a duration from 1s to 8760h, such as 10m
                  rule: duration(self) >= duration('1s') && duration(self) <= duration('8760h')
              roles:
                description: |-
                  Roles become node-role.kubernetes.io/ROLE labels on the groups' nodes.
                  master and control-plane need the controller's --allow-control-plane-roles.
                items:
                  maxLength: 63
                  pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?$
                  type: string
                maxItems: 16
                type: array
                x-kubernetes-list-type: set
              scaleDown:
                default: {}
                description: ScaleDown says when and how nodes leave.
                properties:
                  after:
                    default: 2m
                    description: After is how long a surplus must have lasted.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: must be a duration from 0s to 720h, such as 2m
                      rule: duration(self) >= duration('0s') && duration(self) <=
                        duration('720h')
                  drainTimeout:
                    default: 10m
                    description: |-
                      DrainTimeout is how long evictions may be refused before the node is
                      released, and how long volumes may take to detach. It never cuts a job
                      short.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: must be a duration from 1s to 720h, such as 10m
                      rule: duration(self) >= duration('1s') && duration(self) <=
                        duration('720h')
                  maxJobDuration:
                    default: 2h
                    description: |-
                      MaxJobDuration is the longest that a job is expected to take. A longer one
                      is reported as overdue, and is not ended. It also bounds the wait for jobs
                      that cannot be seen, as on a node that is not Ready.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: must be a duration from 1s to 720h, such as 2h
                      rule: duration(self) >= duration('1s') && duration(self) <=
                        duration('720h')
                  maxRetiring:
                    anyOf:
                    - type: integer
                    - type: string
                    default: 100%
                    description: |-
                      MaxRetiring limits the nodes that retire at once: a count, or a
                      percentage of the pool's nodes, rounded up.
                    x-kubernetes-int-or-string: true
                    x-kubernetes-validations:
                    - message: must be a count from 1 to 100000, or a percentage from
                        1% to 100%
                      rule: 'type(self) == int ? self >= 1 && self <= 100000 : self.matches(''^(100|[1-9][0-9]?)%$'')'
                  policy:
                    default: IdleOnly
                    description: Policy says which surplus nodes may be cordoned.
                    enum:
                    - IdleOnly
                    - WindDown
                    type: string
                  settle:
                    default: 5s
                    description: Settle is the least time between the cordon and the
                      last look at a node.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: must be a duration from 0s to 24h, such as 5s
                      rule: duration(self) >= duration('0s') && duration(self) <=
                        duration('24h')
                type: object
              schedules:
                description: |-
                  Schedules raise minNodes and spareJobs at set times. Where they overlap,
                  the highest value holds.
                items:
                  description: Schedule raises minNodes or spareJobs for a while,
                    again and again.
                  properties:
                    duration:
                      description: Duration is how long it lasts from each start,
                        whatever the clocks do.
                      maxLength: 32
                      type: string
                      x-kubernetes-validations:
                      - message: must be a duration from 1s to 8760h, such as 10h
                        rule: duration(self) >= duration('1s') && duration(self) <=
                          duration('8760h')
                    minNodes:
                      description: |-
                        MinNodes is the fewest nodes to keep in service meanwhile. The pool's
                        maxNodes caps it.
                      format: int32
                      maximum: 100000
                      minimum: 0
                      type: integer
                    spareJobs:
                      description: SpareJobs is the fewest free slots to keep ready
                        meanwhile.
                      format: int32
                      maximum: 1000000
                      minimum: 0
                      type: integer
                    start:
                      description: |-
                        Start is when it begins, as the five fields of cron: minute, hour, day of
                        month, month and day of week. A time that the clocks skip comes when they
                        jump, and one that they repeat comes only the first time.
                      maxLength: 256
                      type: string
                      x-kubernetes-validations:
                      - message: must be the five fields of cron, such as '0 8 * *
                          1-5'; the zone goes in timeZone
                        rule: self.matches('^[^ ,][^ ]*( +[^ ,][^ ]*){4}$')
                      - message: its first field must be minutes from 0 to 59
                        rule: (',' + self).matches('^(,([*]|[0-5]?[0-9](-[0-5]?[0-9])?)(/[1-9][0-9]?)?)+
                          ')
                      - message: its second field must be hours from 0 to 23
                        rule: self.matches('^[^ ]+(( +|,)([*]|([01]?[0-9]|2[0-3])(-([01]?[0-9]|2[0-3]))?)(/[1-9][0-9]?)?)+(
                          +[^ ]+){3}$')
                      - message: its third field must be days of the month from 1
                          to 31
                        rule: self.matches('^[^ ]+ +[^ ]+(( +|,)([*]|(0?[1-9]|[12][0-9]|3[01])(-(0?[1-9]|[12][0-9]|3[01]))?)(/[1-9][0-9]?)?)+(
                          +[^ ]+){2}$')
                      - message: its fourth field must be months from 1 to 12, or
                          JAN to DEC
                        rule: self.matches('(?i)^[^ ]+( +[^ ]+){2}(( +|,)([*]|(0?[1-9]|1[0-2]|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(-(0?[1-9]|1[0-2]|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec))?)(/[1-9][0-9]?)?)+
                          +[^ ]+$')
                      - message: its fifth field must be days of the week from 0 to
                          7, or SUN to SAT
                        rule: self.matches('(?i)^[^ ]+( +[^ ]+){3}(( +|,)([*]|([0-7]|sun|mon|tue|wed|thu|fri|sat)(-([0-7]|sun|mon|tue|wed|thu|fri|sat))?)(/[1-9][0-9]?)?)+$')
                    timeZone:
                      default: UTC
                      description: TimeZone is the IANA name of the zone that start
                        is in.
                      maxLength: 64
                      type: string
                      x-kubernetes-validations:
                      - message: must be the IANA name of a time zone, such as Europe/Berlin
                        rule: self != 'Local' && self.matches('^[A-Z][-+/_A-Za-z0-9]*$')
                          && timestamp('2026-01-01T00:00:00Z').getHours(self) >= 0
                  required:
                  - duration
                  - start
                  type: object
                  x-kubernetes-validations:
                  - message: set minNodes, spareJobs or both
                    rule: has(self.minNodes) || has(self.spareJobs)
                maxItems: 32
                type: array
                x-kubernetes-list-type: atomic
              spareJobs:
                default: 0
                description: SpareJobs is how many free slots to keep ready.
                format: int32
                maximum: 1000000
                minimum: 0
                type: integer
              wake:
                description: Wake lets a post to /v1/pools/POOL/wake have the queues
                  read at once.
                properties:
                  tokenFrom:
                    description: |-
                      TokenFrom holds the token that senders present. The token of any of the
                      pool's webhook queues is accepted too.
                    properties:
                      key:
                        description: Key is the key within the Secret.
                        maxLength: 253
                        pattern: ^[-._a-zA-Z0-9]+$
                        type: string
                      name:
                        description: Name is the Secret's name.
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                        type: string
                    required:
                    - key
                    - name
                    type: object
                required:
                - tokenFrom
                type: object
              workerSets:
                description: |-
                  WorkerSets take the place of workers, jobsPerNode and spareJobs, in a pool
                  with several workloads. Each queue belongs to one of them.
                items:
                  description: WorkerSet is one of several workloads in a pool, with
                    the queues that it serves.
                  properties:
                    busyFrom:
                      description: |-
                        BusyFrom says how to see whether a worker is busy. When left out, a
                        worker is idle only while every queue says that nothing is running.
                      properties:
                        annotation:
                          description: |-
                            Annotation reads ebbtide.io/busy, which each worker sets on its own pod
                            to "true" or "false".
                          type: object
                        celery:
                          description: Celery asks Celery's workers through their
                            remote control, and can pause them.
                          properties:
                            broker:
                              description: |-
                                Broker is the application's broker_url: redis://, rediss://, amqp:// or
                                amqps://. When left out it is the server of the pool's first celery or
                                rabbitmq queue, with that queue's login.
                              properties:
                                passwordFrom:
                                  description: PasswordFrom reads the password from
                                    a Secret. The user is the URL's.
                                  properties:
                                    key:
                                      description: Key is the key within the Secret.
                                      maxLength: 253
                                      pattern: ^[-._a-zA-Z0-9]+$
                                      type: string
                                    name:
                                      description: Name is the Secret's name.
                                      maxLength: 253
                                      pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                      type: string
                                  required:
                                  - key
                                  - name
                                  type: object
                                tls:
                                  description: TLS turns TLS on, and can name a private
                                    CA or a client certificate.
                                  properties:
                                    caFrom:
                                      description: CAFrom holds the certificates to
                                        trust, in PEM, in place of the system's.
                                      properties:
                                        key:
                                          description: Key is the key within the Secret.
                                          maxLength: 253
                                          pattern: ^[-._a-zA-Z0-9]+$
                                          type: string
                                        name:
                                          description: Name is the Secret's name.
                                          maxLength: 253
                                          pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                          type: string
                                      required:
                                      - key
                                      - name
                                      type: object
                                    certFrom:
                                      description: CertFrom holds the client's certificate,
                                        in PEM.
                                      properties:
                                        key:
                                          description: Key is the key within the Secret.
                                          maxLength: 253
                                          pattern: ^[-._a-zA-Z0-9]+$
                                          type: string
                                        name:
                                          description: Name is the Secret's name.
                                          maxLength: 253
                                          pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                          type: string
                                      required:
                                      - key
                                      - name
                                      type: object
                                    keyFrom:
                                      description: KeyFrom holds the client's private
                                        key, in PEM.
                                      properties:
                                        key:
                                          description: Key is the key within the Secret.
                                          maxLength: 253
                                          pattern: ^[-._a-zA-Z0-9]+$
                                          type: string
                                        name:
                                          description: Name is the Secret's name.
                                          maxLength: 253
                                          pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                          type: string
                                      required:
                                      - key
                                      - name
                                      type: object
                                    serverName:
                                      description: ServerName is the name on the server's
                                        certificate, if it is not the URL's host.
                                      maxLength: 253
                                      type: string
                                  type: object
                                  x-kubernetes-validations:
                                  - message: set both certFrom and keyFrom, or neither
                                    rule: has(self.certFrom) == has(self.keyFrom)
                                url:
                                  description: URL is the server's address.
                                  maxLength: 2048
                                  type: string
                                urlFrom:
                                  description: URLFrom reads the URL from a Secret.
                                    Use it when the URL has a password.
                                  properties:
                                    key:
                                      description: Key is the key within the Secret.
                                      maxLength: 253
                                      pattern: ^[-._a-zA-Z0-9]+$
                                      type: string
                                    name:
                                      description: Name is the Secret's name.
                                      maxLength: 253
                                      pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                      type: string
                                  required:
                                  - key
                                  - name
                                  type: object
                              type: object
                              x-kubernetes-validations:
                              - message: set exactly one of url and urlFrom
                                rule: has(self.url) != has(self.urlFrom)
                            exchange:
                              description: Exchange is the application's control_exchange.
                                When left out it is celery.
                              maxLength: 128
                              pattern: ^[-_.:a-zA-Z0-9]+$
                              type: string
                          type: object
                        exec:
                          description: |-
                            Exec runs a command in each worker, and can pause it. The controller
                            needs the right to create pods/exec.
                          properties:
                            command:
                              description: Command prints the number of running jobs.
                              items:
                                maxLength: 4096
                                type: string
                              maxItems: 64
                              minItems: 1
                              type: array
                              x-kubernetes-list-type: atomic
                            container:
                              description: Container may be left out if the pod has
                                only one.
                              maxLength: 63
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                              type: string
                            pauseCommand:
                              description: PauseCommand exits once the worker can
                                take no more jobs. It is repeated.
                              items:
                                maxLength: 4096
                                type: string
                              maxItems: 64
                              minItems: 1
                              type: array
                              x-kubernetes-list-type: atomic
                            resumeCommand:
                              description: ResumeCommand lets the worker take jobs
                                again. It may be repeated.
                              items:
                                maxLength: 4096
                                type: string
                              maxItems: 64
                              minItems: 1
                              type: array
                              x-kubernetes-list-type: atomic
                          required:
                          - command
                          type: object
                          x-kubernetes-validations:
                          - message: set both pauseCommand and resumeCommand, or neither
                            rule: has(self.pauseCommand) == has(self.resumeCommand)
                        http:
                          description: HTTP asks each worker, and can pause it.
                          properties:
                            path:
                              default: /
                              description: 'Path answers GET with {"running": N}.'
                              maxLength: 1024
                              pattern: ^/[!-"$-~]*$
                              type: string
                            pausePath:
                              description: |-
                                PausePath stops the worker's intake on POST, and then answers like Path.
                                DELETE resumes it. Both are repeated.
                              maxLength: 1024
                              pattern: ^/[!-"$-~]*$
                              type: string
                            port:
                              description: Port is the pod's port.
                              format: int32
                              maximum: 65535
                              minimum: 1
                              type: integer
                          required:
                          - port
                          type: object
                        metric:
                          description: Metric reads a Prometheus gauge of running
                            jobs from each worker.
                          properties:
                            name:
                              description: Name is the gauge's name.
                              maxLength: 256
                              pattern: ^[a-zA-Z_:][a-zA-Z0-9_:]*$
                              type: string
                            path:
                              default: /metrics
                              description: Path is where the metrics are.
                              maxLength: 1024
                              pattern: ^/[!-"$-~]*$
                              type: string
                            port:
                              description: Port is the pod's port.
                              format: int32
                              maximum: 65535
                              minimum: 1
                              type: integer
                          required:
                          - name
                          - port
                          type: object
                        queue:
                          description: Queue asks the broker who holds each job.
                          properties:
                            ignoreHolders:
                              description: |-
                                IgnoreHolders lists holders that are not this pool's workers. They and
                                their jobs are not counted. A * stands for any run of characters.
                              items:
                                maxLength: 512
                                minLength: 1
                                type: string
                              maxItems: 64
                              type: array
                              x-kubernetes-list-type: set
                          type: object
                        throughAPIServer:
                          description: |-
                            ThroughAPIServer reaches the port as kubectl port-forward does, past a
                            mesh or a NetworkPolicy. The controller needs the right to create
                            pods/portforward.
                          type: boolean
                      type: object
                      x-kubernetes-validations:
                      - message: 'name exactly one signal: queue, metric, annotation,
                          http, exec or celery'
                        rule: '[has(self.queue), has(self.metric), has(self.annotation),
                          has(self.http), has(self.exec), has(self.celery)].exists_one(set,
                          set)'
                      - message: throughAPIServer goes with metric or http
                        rule: '!has(self.throughAPIServer) || !self.throughAPIServer
                          || has(self.metric) || has(self.http)'
                    daemonSet:
                      description: DaemonSet names a DaemonSet of workers.
                      maxLength: 253
                      pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                      type: string
                    deployment:
                      description: Deployment names a Deployment of workers. ebbtide
                        sets its replicas.
                      maxLength: 242
                      pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                      type: string
                    finishesOnSIGTERM:
                      default: false
                      description: |-
                        FinishesOnSIGTERM declares that on SIGTERM a worker stops taking jobs,
                        finishes those it holds, and exits. It is evicted with a grace of 30 days.
                      type: boolean
                    jobFrom:
                      description: JobFrom has ebbtide start a Kubernetes Job for
                        each waiting message.
                      properties:
                        cronJob:
                          description: CronJob names a suspended CronJob in the workers'
                            namespace. Its schedule is not used.
                          maxLength: 52
                          pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                          type: string
                      required:
                      - cronJob
                      type: object
                    jobsAreRetried:
                      description: |-
                        JobsAreRetried declares that a job which is cut off runs again. A worker
                        that can be stopped in no other way is then evicted once it is seen idle,
                        with a grace of one second. A job that it takes in that instant is cut off.
                      type: boolean
                    jobsPerNode:
                      description: JobsPerNode is how many of its jobs a node could
                        run if it ran no others.
                      format: int32
                      maximum: 10000
                      minimum: 1
                      type: integer
                    jobsPerWorker:
                      description: |-
                        JobsPerWorker is how many jobs one worker runs at once. When left out it
                        is jobsPerNode for a DaemonSet, and otherwise 1.
                      format: int32
                      maximum: 10000
                      minimum: 1
                      type: integer
                    maxWorkers:
                      description: MaxWorkers is the most workers or Jobs to have,
                        in a pool that has no nodeGroups.
                      format: int32
                      maximum: 100000
                      minimum: 0
                      type: integer
                    minWorkers:
                      description: MinWorkers is the fewest workers to keep, in a
                        pool that has no nodeGroups.
                      format: int32
                      maximum: 100000
                      minimum: 0
                      type: integer
                    name:
                      description: Name is how status refers to it.
                      maxLength: 63
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                      type: string
                    namespace:
                      default: default
                      description: Namespace is where the workers run.
                      maxLength: 63
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                      type: string
                    podPerJob:
                      description: PodPerJob selects pods that each run one job and
                        then finish.
                      properties:
                        matchLabels:
                          additionalProperties:
                            description: LabelValue is the value of a label or a taint.
                            maxLength: 63
                            pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$
                            type: string
                          description: MatchLabels are labels that every such pod
                            carries.
                          maxProperties: 10
                          minProperties: 1
                          type: object
                          x-kubernetes-validations:
                          - message: keys must be label names, such as app or example.com/job
                            rule: self.all(key, key.matches('^([a-z0-9][-a-z0-9.]*/)?[A-Za-z0-9][-A-Za-z0-9_.]*$'))
                      required:
                      - matchLabels
                      type: object
                    queues:
                      description: Queues names those of the pool's queues whose jobs
                        it runs.
                      items:
                        maxLength: 63
                        type: string
                      maxItems: 32
                      minItems: 1
                      type: array
                      x-kubernetes-list-type: set
                    spareJobs:
                      description: SpareJobs is how many free slots to keep ready
                        for it.
                      format: int32
                      maximum: 1000000
                      minimum: 0
                      type: integer
                    startsWithin:
                      default: 1m
                      description: |-
                        StartsWithin is how long a new container may take to be able to hear
                        SIGTERM. A younger worker is not evicted. With jobFrom, it is how long a
                        Job may take to fetch its message, and the queue to show that.
                      maxLength: 32
                      type: string
                      x-kubernetes-validations:
                      - message: must be a duration from 0s to 24h, such as 1m
                        rule: duration(self) >= duration('0s') && duration(self) <=
                          duration('24h')
                    statefulSet:
                      description: StatefulSet names a StatefulSet of workers. ebbtide
                        sets its replicas.
                      maxLength: 63
                      pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                      type: string
                  required:
                  - name
                  - queues
                  type: object
                  x-kubernetes-validations:
                  - message: name exactly one of deployment, statefulSet, daemonSet,
                      podPerJob and jobFrom
                    rule: '[has(self.deployment), has(self.statefulSet), has(self.daemonSet),
                      has(self.podPerJob), has(self.jobFrom)].exists_one(set, set)'
                  - fieldPath: .jobsPerWorker
                    message: with podPerJob or jobFrom a pod is one job, so jobsPerWorker
                      must be 1 or left out
                    rule: '!has(self.podPerJob) && !has(self.jobFrom) || !has(self.jobsPerWorker)
                      || self.jobsPerWorker == 1'
                  - fieldPath: .busyFrom
                    message: with podPerJob or jobFrom a pod that has not finished
                      is busy, so leave out busyFrom
                    rule: '!has(self.podPerJob) && !has(self.jobFrom) || !has(self.busyFrom)
                      || has(self.busyFrom.queue)'
                  - fieldPath: .minWorkers
                    message: minWorkers must not exceed maxWorkers
                    rule: '!has(self.minWorkers) || has(self.maxWorkers) && self.minWorkers
                      <= self.maxWorkers'
                  - fieldPath: .minWorkers
                    message: only a deployment or a statefulSet can keep workers that
                      have no job
                    rule: '!has(self.minWorkers) || self.minWorkers == 0 || has(self.deployment)
                      || has(self.statefulSet)'
                maxItems: 8
                minItems: 1
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              workers:
                description: Workers names the pods that run the jobs.
                properties:
                  busyFrom:
                    description: |-
                      BusyFrom says how to see whether a worker is busy. When left out, a
                      worker is idle only while every queue says that nothing is running.
                    properties:
                      annotation:
                        description: |-
                          Annotation reads ebbtide.io/busy, which each worker sets on its own pod
                          to "true" or "false".
                        type: object
                      celery:
                        description: Celery asks Celery's workers through their remote
                          control, and can pause them.
                        properties:
                          broker:
                            description: |-
                              Broker is the application's broker_url: redis://, rediss://, amqp:// or
                              amqps://. When left out it is the server of the pool's first celery or
                              rabbitmq queue, with that queue's login.
                            properties:
                              passwordFrom:
                                description: PasswordFrom reads the password from
                                  a Secret. The user is the URL's.
                                properties:
                                  key:
                                    description: Key is the key within the Secret.
                                    maxLength: 253
                                    pattern: ^[-._a-zA-Z0-9]+$
                                    type: string
                                  name:
                                    description: Name is the Secret's name.
                                    maxLength: 253
                                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                    type: string
                                required:
                                - key
                                - name
                                type: object
                              tls:
                                description: TLS turns TLS on, and can name a private
                                  CA or a client certificate.
                                properties:
                                  caFrom:
                                    description: CAFrom holds the certificates to
                                      trust, in PEM, in place of the system's.
                                    properties:
                                      key:
                                        description: Key is the key within the Secret.
                                        maxLength: 253
                                        pattern: ^[-._a-zA-Z0-9]+$
                                        type: string
                                      name:
                                        description: Name is the Secret's name.
                                        maxLength: 253
                                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                        type: string
                                    required:
                                    - key
                                    - name
                                    type: object
                                  certFrom:
                                    description: CertFrom holds the client's certificate,
                                      in PEM.
                                    properties:
                                      key:
                                        description: Key is the key within the Secret.
                                        maxLength: 253
                                        pattern: ^[-._a-zA-Z0-9]+$
                                        type: string
                                      name:
                                        description: Name is the Secret's name.
                                        maxLength: 253
                                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                        type: string
                                    required:
                                    - key
                                    - name
                                    type: object
                                  keyFrom:
                                    description: KeyFrom holds the client's private
                                      key, in PEM.
                                    properties:
                                      key:
                                        description: Key is the key within the Secret.
                                        maxLength: 253
                                        pattern: ^[-._a-zA-Z0-9]+$
                                        type: string
                                      name:
                                        description: Name is the Secret's name.
                                        maxLength: 253
                                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                        type: string
                                    required:
                                    - key
                                    - name
                                    type: object
                                  serverName:
                                    description: ServerName is the name on the server's
                                      certificate, if it is not the URL's host.
                                    maxLength: 253
                                    type: string
                                type: object
                                x-kubernetes-validations:
                                - message: set both certFrom and keyFrom, or neither
                                  rule: has(self.certFrom) == has(self.keyFrom)
                              url:
                                description: URL is the server's address.
                                maxLength: 2048
                                type: string
                              urlFrom:
                                description: URLFrom reads the URL from a Secret.
                                  Use it when the URL has a password.
                                properties:
                                  key:
                                    description: Key is the key within the Secret.
                                    maxLength: 253
                                    pattern: ^[-._a-zA-Z0-9]+$
                                    type: string
                                  name:
                                    description: Name is the Secret's name.
                                    maxLength: 253
                                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                    type: string
                                required:
                                - key
                                - name
                                type: object
                            type: object
                            x-kubernetes-validations:
                            - message: set exactly one of url and urlFrom
                              rule: has(self.url) != has(self.urlFrom)
                          exchange:
                            description: Exchange is the application's control_exchange.
                              When left out it is celery.
                            maxLength: 128
                            pattern: ^[-_.:a-zA-Z0-9]+$
                            type: string
                        type: object
                      exec:
                        description: |-
                          Exec runs a command in each worker, and can pause it. The controller
                          needs the right to create pods/exec.
                        properties:
                          command:
                            description: Command prints the number of running jobs.
                            items:
                              maxLength: 4096
                              type: string
                            maxItems: 64
                            minItems: 1
                            type: array
                            x-kubernetes-list-type: atomic
                          container:
                            description: Container may be left out if the pod has
                              only one.
                            maxLength: 63
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                            type: string
                          pauseCommand:
                            description: PauseCommand exits once the worker can take
                              no more jobs. It is repeated.
                            items:
                              maxLength: 4096
                              type: string
                            maxItems: 64
                            minItems: 1
                            type: array
                            x-kubernetes-list-type: atomic
                          resumeCommand:
                            description: ResumeCommand lets the worker take jobs again.
                              It may be repeated.
                            items:
                              maxLength: 4096
                              type: string
                            maxItems: 64
                            minItems: 1
                            type: array
                            x-kubernetes-list-type: atomic
                        required:
                        - command
                        type: object
                        x-kubernetes-validations:
                        - message: set both pauseCommand and resumeCommand, or neither
                          rule: has(self.pauseCommand) == has(self.resumeCommand)
                      http:
                        description: HTTP asks each worker, and can pause it.
                        properties:
                          path:
                            default: /
                            description: 'Path answers GET with {"running": N}.'
                            maxLength: 1024
                            pattern: ^/[!-"$-~]*$
                            type: string
                          pausePath:
                            description: |-
                              PausePath stops the worker's intake on POST, and then answers like Path.
                              DELETE resumes it. Both are repeated.
                            maxLength: 1024
                            pattern: ^/[!-"$-~]*$
                            type: string
                          port:
                            description: Port is the pod's port.
                            format: int32
                            maximum: 65535
                            minimum: 1
                            type: integer
                        required:
                        - port
                        type: object
                      metric:
                        description: Metric reads a Prometheus gauge of running jobs
                          from each worker.
                        properties:
                          name:
                            description: Name is the gauge's name.
                            maxLength: 256
                            pattern: ^[a-zA-Z_:][a-zA-Z0-9_:]*$
                            type: string
                          path:
                            default: /metrics
                            description: Path is where the metrics are.
                            maxLength: 1024
                            pattern: ^/[!-"$-~]*$
                            type: string
                          port:
                            description: Port is the pod's port.
                            format: int32
                            maximum: 65535
                            minimum: 1
                            type: integer
                        required:
                        - name
                        - port
                        type: object
                      queue:
                        description: Queue asks the broker who holds each job.
                        properties:
                          ignoreHolders:
                            description: |-
                              IgnoreHolders lists holders that are not this pool's workers. They and
                              their jobs are not counted. A * stands for any run of characters.
                            items:
                              maxLength: 512
                              minLength: 1
                              type: string
                            maxItems: 64
                            type: array
                            x-kubernetes-list-type: set
                        type: object
                      throughAPIServer:
                        description: |-
                          ThroughAPIServer reaches the port as kubectl port-forward does, past a
                          mesh or a NetworkPolicy. The controller needs the right to create
                          pods/portforward.
                        type: boolean
                    type: object
                    x-kubernetes-validations:
                    - message: 'name exactly one signal: queue, metric, annotation,
                        http, exec or celery'
                      rule: '[has(self.queue), has(self.metric), has(self.annotation),
                        has(self.http), has(self.exec), has(self.celery)].exists_one(set,
                        set)'
                    - message: throughAPIServer goes with metric or http
                      rule: '!has(self.throughAPIServer) || !self.throughAPIServer
                        || has(self.metric) || has(self.http)'
                  daemonSet:
                    description: DaemonSet names a DaemonSet of workers.
                    maxLength: 253
                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                    type: string
                  deployment:
                    description: Deployment names a Deployment of workers. ebbtide
                      sets its replicas.
                    maxLength: 242
                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                    type: string
                  finishesOnSIGTERM:
                    default: false
                    description: |-
                      FinishesOnSIGTERM declares that on SIGTERM a worker stops taking jobs,
                      finishes those it holds, and exits. It is evicted with a grace of 30 days.
                    type: boolean
                  jobFrom:
                    description: JobFrom has ebbtide start a Kubernetes Job for each
                      waiting message.
                    properties:
                      cronJob:
                        description: CronJob names a suspended CronJob in the workers'
                          namespace. Its schedule is not used.
                        maxLength: 52
                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                        type: string
                    required:
                    - cronJob
                    type: object
                  jobsAreRetried:
                    description: |-
                      JobsAreRetried declares that a job which is cut off runs again. A worker
                      that can be stopped in no other way is then evicted once it is seen idle,
                      with a grace of one second. A job that it takes in that instant is cut off.
                    type: boolean
                  jobsPerWorker:
                    description: |-
                      JobsPerWorker is how many jobs one worker runs at once. When left out it
                      is jobsPerNode for a DaemonSet, and otherwise 1.
                    format: int32
                    maximum: 10000
                    minimum: 1
                    type: integer
                  maxWorkers:
                    description: MaxWorkers is the most workers or Jobs to have, in
                      a pool that has no nodeGroups.
                    format: int32
                    maximum: 100000
                    minimum: 0
                    type: integer
                  minWorkers:
                    description: MinWorkers is the fewest workers to keep, in a pool
                      that has no nodeGroups.
                    format: int32
                    maximum: 100000
                    minimum: 0
                    type: integer
                  namespace:
                    default: default
                    description: Namespace is where the workers run.
                    maxLength: 63
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                    type: string
                  podPerJob:
                    description: PodPerJob selects pods that each run one job and
                      then finish.
                    properties:
                      matchLabels:
                        additionalProperties:
                          description: LabelValue is the value of a label or a taint.
                          maxLength: 63
                          pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$
                          type: string
                        description: MatchLabels are labels that every such pod carries.
                        maxProperties: 10
                        minProperties: 1
                        type: object
                        x-kubernetes-validations:
                        - message: keys must be label names, such as app or example.com/job
                          rule: self.all(key, key.matches('^([a-z0-9][-a-z0-9.]*/)?[A-Za-z0-9][-A-Za-z0-9_.]*$'))
                    required:
                    - matchLabels
                    type: object
                  startsWithin:
                    default: 1m
                    description: |-
                      StartsWithin is how long a new container may take to be able to hear
                      SIGTERM. A younger worker is not evicted. With jobFrom, it is how long a
                      Job may take to fetch its message, and the queue to show that.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: must be a duration from 0s to 24h, such as 1m
                      rule: duration(self) >= duration('0s') && duration(self) <=
                        duration('24h')
                  statefulSet:
                    description: StatefulSet names a StatefulSet of workers. ebbtide
                      sets its replicas.
                    maxLength: 63
                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                    type: string
                type: object
                x-kubernetes-validations:
                - message: name exactly one of deployment, statefulSet, daemonSet,
                    podPerJob and jobFrom
                  rule: '[has(self.deployment), has(self.statefulSet), has(self.daemonSet),
                    has(self.podPerJob), has(self.jobFrom)].exists_one(set, set)'
                - fieldPath: .jobsPerWorker
                  message: with podPerJob or jobFrom a pod is one job, so jobsPerWorker
                    must be 1 or left out
                  rule: '!has(self.podPerJob) && !has(self.jobFrom) || !has(self.jobsPerWorker)
                    || self.jobsPerWorker == 1'
                - fieldPath: .busyFrom
                  message: with podPerJob or jobFrom a pod that has not finished is
                    busy, so leave out busyFrom
                  rule: '!has(self.podPerJob) && !has(self.jobFrom) || !has(self.busyFrom)
                    || has(self.busyFrom.queue)'
                - fieldPath: .minWorkers
                  message: minWorkers must not exceed maxWorkers
                  rule: '!has(self.minWorkers) || has(self.maxWorkers) && self.minWorkers
                    <= self.maxWorkers'
                - fieldPath: .minWorkers
                  message: only a deployment or a statefulSet can keep workers that
                    have no job
                  rule: '!has(self.minWorkers) || self.minWorkers == 0 || has(self.deployment)
                    || has(self.statefulSet)'
            required:
            - queues
            type: object
            x-kubernetes-validations:
            - fieldPath: .minNodes
              message: minNodes must not exceed maxNodes
              rule: '!has(self.minNodes) || !has(self.maxNodes) || self.minNodes <=
                self.maxNodes'
            - fieldPath: .workers.jobsPerWorker
              message: jobsPerWorker must not exceed jobsPerNode
              rule: '!has(self.workers) || !has(self.jobsPerNode) || !has(self.workers.jobsPerWorker)
                || self.workers.jobsPerWorker <= self.jobsPerNode'
            - fieldPath: .workerSets
              message: jobsPerWorker must not exceed jobsPerNode
              rule: '!has(self.workerSets) || self.workerSets.all(s, !has(s.jobsPerNode)
                || !has(s.jobsPerWorker) || s.jobsPerWorker <= s.jobsPerNode)'
            - fieldPath: .workers.jobsPerWorker
              message: a DaemonSet has one worker per node, so jobsPerWorker must
                equal jobsPerNode or be left out
              rule: '!has(self.workers) || !has(self.jobsPerNode) || !has(self.workers.daemonSet)
                || !has(self.workers.jobsPerWorker) || self.workers.jobsPerWorker
                == self.jobsPerNode'
            - fieldPath: .workerSets
              message: a DaemonSet has one worker per node, so jobsPerWorker must
                equal jobsPerNode or be left out
              rule: '!has(self.workerSets) || self.workerSets.all(s, !has(s.jobsPerNode)
                || !has(s.daemonSet) || !has(s.jobsPerWorker) || s.jobsPerWorker ==
                s.jobsPerNode)'
            - fieldPath: .workers
              message: 'an Active pool must say how a worker is stopped: set workers.finishesOnSIGTERM
                if a worker finishes its jobs on SIGTERM, give workers.busyFrom a
                way to pause it, use workers.podPerJob, or set workers.jobsAreRetried
                if a job that is cut off runs again'
              optionalOldSelf: true
              rule: '!has(self.workers) || self.mode != ''Active'' || has(self.workers.podPerJob)
                || has(self.workers.jobFrom) || self.workers.finishesOnSIGTERM ||
                has(self.workers.jobsAreRetried) && self.workers.jobsAreRetried ||
                has(self.workers.busyFrom) && (has(self.workers.busyFrom.celery) ||
                has(self.workers.busyFrom.http) && has(self.workers.busyFrom.http.pausePath)
                || has(self.workers.busyFrom.exec) && has(self.workers.busyFrom.exec.pauseCommand))
                || oldSelf.hasValue() && has(oldSelf.value().workers) && oldSelf.value().mode
                == ''Active'' && !(has(oldSelf.value().workers.podPerJob) || has(oldSelf.value().workers.jobFrom)
                || oldSelf.value().workers.finishesOnSIGTERM || has(oldSelf.value().workers.jobsAreRetried)
                && oldSelf.value().workers.jobsAreRetried || has(oldSelf.value().workers.busyFrom)
                && (has(oldSelf.value().workers.busyFrom.celery) || has(oldSelf.value().workers.busyFrom.http)
                && has(oldSelf.value().workers.busyFrom.http.pausePath) || has(oldSelf.value().workers.busyFrom.exec)
                && has(oldSelf.value().workers.busyFrom.exec.pauseCommand)))'
            - fieldPath: .workerSets
              message: 'an Active pool must say how a worker is stopped: set finishesOnSIGTERM
                if a worker finishes its jobs on SIGTERM, give busyFrom a way to pause
                it, use podPerJob, or set jobsAreRetried if a job that is cut off
                runs again'
              rule: '!has(self.workerSets) || self.workerSets.all(s, self.mode !=
                ''Active'' || has(s.podPerJob) || has(s.jobFrom) || s.finishesOnSIGTERM
                || has(s.jobsAreRetried) && s.jobsAreRetried || has(s.busyFrom) &&
                (has(s.busyFrom.celery) || has(s.busyFrom.http) && has(s.busyFrom.http.pausePath)
                || has(s.busyFrom.exec) && has(s.busyFrom.exec.pauseCommand)))'
            - fieldPath: .scaleDown.policy
              message: 'WindDown must be able to stop a worker taking jobs: set workers.finishesOnSIGTERM,
                give workers.busyFrom a way to pause, or use workers.podPerJob'
              rule: '!has(self.workers) || self.scaleDown.policy != ''WindDown'' ||
                has(self.workers.podPerJob) || has(self.workers.jobFrom) || self.workers.finishesOnSIGTERM
                || has(self.workers.busyFrom) && (has(self.workers.busyFrom.celery)
                || has(self.workers.busyFrom.http) && has(self.workers.busyFrom.http.pausePath)
                || has(self.workers.busyFrom.exec) && has(self.workers.busyFrom.exec.pauseCommand))'
            - fieldPath: .scaleDown.policy
              message: 'WindDown must be able to stop a worker taking jobs: set finishesOnSIGTERM,
                give busyFrom a way to pause, or use podPerJob'
              rule: '!has(self.workerSets) || self.workerSets.all(s, self.scaleDown.policy
                != ''WindDown'' || has(s.podPerJob) || has(s.jobFrom) || s.finishesOnSIGTERM
                || has(s.busyFrom) && (has(s.busyFrom.celery) || has(s.busyFrom.http)
                && has(s.busyFrom.http.pausePath) || has(s.busyFrom.exec) && has(s.busyFrom.exec.pauseCommand)))'
            - fieldPath: .maxNodeAge
              message: 'maxNodeAge must be able to stop a worker taking jobs: set
                workers.finishesOnSIGTERM, give workers.busyFrom a way to pause, or
                use workers.podPerJob'
              rule: '!has(self.workers) || !has(self.maxNodeAge) || has(self.workers.podPerJob)
                || has(self.workers.jobFrom) || self.workers.finishesOnSIGTERM ||
                has(self.workers.busyFrom) && (has(self.workers.busyFrom.celery) ||
                has(self.workers.busyFrom.http) && has(self.workers.busyFrom.http.pausePath)
                || has(self.workers.busyFrom.exec) && has(self.workers.busyFrom.exec.pauseCommand))'
            - fieldPath: .maxNodeAge
              message: 'maxNodeAge must be able to stop a worker taking jobs: set
                finishesOnSIGTERM, give busyFrom a way to pause, or use podPerJob'
              rule: '!has(self.workerSets) || self.workerSets.all(s, !has(self.maxNodeAge)
                || has(s.podPerJob) || has(s.jobFrom) || s.finishesOnSIGTERM || has(s.busyFrom)
                && (has(s.busyFrom.celery) || has(s.busyFrom.http) && has(s.busyFrom.http.pausePath)
                || has(s.busyFrom.exec) && has(s.busyFrom.exec.pauseCommand)))'
            - fieldPath: .workers.busyFrom.queue
              message: 'every queue must name who holds its jobs: redisStream, webhook,
                rq, sidekiq, bullmq and postgres can, as can redisList with processingPattern,
                kafka with commitsAfterJob, and prometheus and httpJSON with holders;
                otherwise use another signal'
              rule: '!has(self.workers) || !has(self.workers.busyFrom) || !has(self.workers.busyFrom.queue)
                || self.queues.all(q, has(q.redisStream) || has(q.webhook) || has(q.rq)
                || has(q.sidekiq) || has(q.bullmq) || has(q.postgres) || has(q.redisList)
                && has(q.redisList.processingPattern) || has(q.prometheus) && has(q.prometheus.holders)
                || has(q.httpJSON) && has(q.httpJSON.holders) || has(q.kafka) && has(q.kafka.commitsAfterJob)
                && q.kafka.commitsAfterJob)'
            - fieldPath: .workerSets
              message: 'every queue must name who holds its jobs: redisStream, webhook,
                rq, sidekiq, bullmq and postgres can, as can redisList with processingPattern,
                kafka with commitsAfterJob, and prometheus and httpJSON with holders;
                otherwise use another signal'
              rule: '!has(self.workerSets) || self.workerSets.all(s, !has(s.busyFrom)
                || !has(s.busyFrom.queue) || self.queues.all(q, !(q.name in s.queues)
                || has(q.redisStream) || has(q.webhook) || has(q.rq) || has(q.sidekiq)
                || has(q.bullmq) || has(q.postgres) || has(q.redisList) && has(q.redisList.processingPattern)
                || has(q.prometheus) && has(q.prometheus.holders) || has(q.httpJSON)
                && has(q.httpJSON.holders) || has(q.kafka) && has(q.kafka.commitsAfterJob)
                && q.kafka.commitsAfterJob))'
            - fieldPath: .workers.busyFrom.celery
              message: set broker, or give the pool a celery or rabbitmq queue whose
                server it can use
              rule: '!has(self.workers) || !has(self.workers.busyFrom) || !has(self.workers.busyFrom.celery)
                || has(self.workers.busyFrom.celery.broker) || self.queues.exists(q,
                has(q.celery) || has(q.rabbitmq))'
            - fieldPath: .workerSets
              message: set busyFrom.celery.broker, or give the set a celery or rabbitmq
                queue whose server it can use
              rule: '!has(self.workerSets) || self.workerSets.all(s, !has(s.busyFrom)
                || !has(s.busyFrom.celery) || has(s.busyFrom.celery.broker) || self.queues.exists(q,
                q.name in s.queues && (has(q.celery) || has(q.rabbitmq))))'
            - fieldPath: .workers
              message: set either workers or workerSets
              rule: has(self.workers) != has(self.workerSets)
            - fieldPath: .maxNodes
              message: a pool with nodeGroups needs maxNodes
              rule: '!has(self.nodeGroups) || has(self.maxNodes)'
            - fieldPath: .jobsPerNode
              message: a pool with nodeGroups needs jobsPerNode, or one in each of
                its workerSets
              rule: '!has(self.nodeGroups) || (has(self.workerSets) ? self.workerSets.all(s,
                has(s.jobsPerNode)) : has(self.jobsPerNode))'
            - fieldPath: .nodeGroups
              message: in a pool with nodeGroups, minNodes and maxNodes take the place
                of minWorkers and maxWorkers
              rule: '!has(self.nodeGroups) || (has(self.workerSets) ? self.workerSets.all(s,
                !has(s.maxWorkers)) : !has(self.workers) || !has(self.workers.maxWorkers))'
            - fieldPath: .nodeGroups
              message: a pool without nodeGroups sizes only its workers, so name its
                groups, or leave out minNodes, maxNodes, jobsPerNode, roles, readyWhen
                and maxNodeAge
              rule: has(self.nodeGroups) || (!has(self.maxNodes) || self.maxNodes
                == 0) && self.minNodes == 0 && !has(self.jobsPerNode) && !has(self.roles)
                && !has(self.readyWhen) && !has(self.maxNodeAge) && (!has(self.schedules)
                || self.schedules.all(s, !has(s.minNodes))) && (!has(self.workerSets)
                || self.workerSets.all(s, !has(s.jobsPerNode)))
            - fieldPath: .workers
              message: a pool without nodeGroups needs maxWorkers
              rule: 'has(self.nodeGroups) || (has(self.workerSets) ? self.workerSets.all(s,
                has(s.maxWorkers) || has(s.podPerJob)) : !has(self.workers) || has(self.workers.maxWorkers)
                || has(self.workers.podPerJob))'
            - fieldPath: .workers
              message: a DaemonSet has a worker on every node, so it needs nodeGroups,
                and cannot share them with another set
              rule: 'has(self.workerSets) ? has(self.nodeGroups) && size(self.workerSets)
                == 1 || self.workerSets.all(s, !has(s.daemonSet)) : has(self.nodeGroups)
                || !has(self.workers) || !has(self.workers.daemonSet)'
            - fieldPath: .workerSets
              message: with workerSets, jobsPerNode and spareJobs go in each set,
                and a schedule can raise only minNodes
              rule: '!has(self.workerSets) || !has(self.jobsPerNode) && self.spareJobs
                == 0 && (!has(self.schedules) || self.schedules.all(s, !has(s.spareJobs)))'
            - fieldPath: .workerSets
              message: each queue must be in the queues of exactly one set
              rule: '!has(self.workerSets) || self.queues.all(q, self.workerSets.exists_one(s,
                q.name in s.queues))'
            - fieldPath: .workerSets
              message: a set names a queue that is not in spec.queues
              rule: '!has(self.workerSets) || self.workerSets.all(s, s.queues.all(name,
                self.queues.exists(q, q.name == name)))'
            - fieldPath: .maxWait
              message: maxWait is for a pool that has nodeGroups and workers
              rule: '!has(self.maxWait) || has(self.nodeGroups) && has(self.workers)'
          status:
            description: WorkerPoolStatus is what the controller last saw and decided.
            properties:
              barred:
                description: |-
                  Barred lists the machines with no Node that are being removed, as a provider ID
                  ends. The chart's admission policy keeps them from registering.
                items:
                  type: string
                type: array
                x-kubernetes-list-type: atomic
              conditions:
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              decision:
                description: Decision says what ebbtide is doing, or why it is doing
                  nothing.
                type: string
              forgottenJobs:
                description: ForgottenJobs lists the workers whose jobs a broker may
                  have forgotten.
                properties:
                  unlisted:
                    description: |-
                      Unlisted is set if there are more. After a restart of the controller it
                      applies to every worker that is not listed and is older than the loss.
                    properties:
                      jobs:
                        description: Jobs is how many the worker held in that reading,
                          if it was named.
                        format: int32
                        type: integer
                      queue:
                        description: Queue names the queue that lost its data.
                        type: string
                      relearnedBy:
                        description: |-
                          RelearnedBy is when workers will have told the broker of their jobs again,
                          if they do that.
                        format: date-time
                        type: string
                      seenAt:
                        description: SeenAt is the time of the last reading before
                          the loss, or else Since.
                        format: date-time
                        type: string
                      since:
                        description: Since is when the loss was noticed.
                        format: date-time
                        type: string
                    required:
                    - queue
                    - seenAt
                    - since
                    type: object
                  workers:
                    description: Workers lists up to 250 of them.
                    items:
                      description: DoubtedWorker is a worker that may be running a
                        forgotten job.
                      properties:
                        jobs:
                          description: Jobs is how many the worker held in that reading,
                            if it was named.
                          format: int32
                          type: integer
                        queue:
                          description: Queue names the queue that lost its data.
                          type: string
                        relearnedBy:
                          description: |-
                            RelearnedBy is when workers will have told the broker of their jobs again,
                            if they do that.
                          format: date-time
                          type: string
                        seenAt:
                          description: SeenAt is the time of the last reading before
                            the loss, or else Since.
                          format: date-time
                          type: string
                        since:
                          description: Since is when the loss was noticed.
                          format: date-time
                          type: string
                        uid:
                          description: UID is that of its pod.
                          type: string
                      required:
                      - queue
                      - seenAt
                      - since
                      - uid
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                type: object
              history:
                description: History says why instances came and went.
                properties:
                  arrivals:
                    description: Arrivals says why the present instances were added,
                      oldest first.
                    items:
                      description: Arrival is instances that were added together.
                      properties:
                        at:
                          description: At is when ebbtide asked for it, or else first
                            saw it.
                          format: date-time
                          type: string
                        awaited:
                          description: Awaited is how many more were asked for and
                            have yet to appear.
                          format: int32
                          type: integer
                        group:
                          description: Group is the name of their node group.
                          type: string
                        instances:
                          description: Instances are the IDs of those that are still
                            there.
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: atomic
                        reason:
                          description: Reason is that of the growth, or says that
                            there was none.
                          type: string
                      required:
                      - at
                      - group
                      - reason
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  departures:
                    description: |-
                      Departures lists the last 50 instances that ebbtide removed and the last
                      50 that left otherwise, oldest first.
                    items:
                      description: Departure is an instance that is gone.
                      properties:
                        added:
                          description: Added says why it came.
                          properties:
                            at:
                              description: At is when ebbtide asked for it, or else
                                first saw it.
                              format: date-time
                              type: string
                            reason:
                              description: Reason is that of the growth, or says that
                                there was none.
                              type: string
                          required:
                          - at
                          - reason
                          type: object
                        at:
                          description: At is when ebbtide saw that it was gone.
                          format: date-time
                          type: string
                        by:
                          description: By is who asked, where that is on record.
                          type: string
                        cause:
                          description: |-
                            Cause is Retired if ebbtide removed it, and Pending while the cloud is
                            being asked. Otherwise it is Preempted, Repaired, Unhealthy, HostFailure,
                            Maintenance, Rebalanced, Replaced, ScaledIn, ShutDown, Requested, Other or Unknown.
                          type: string
                        group:
                          description: Group is the name of its node group.
                          type: string
                        instance:
                          description: Instance is the cloud's ID of the machine.
                          type: string
                        jobs:
                          description: |-
                            Jobs is the most that it held in the last two minutes in which it was
                            heard from. If ebbtide removed it, it is what it held then.
                          format: int32
                          type: integer
                        message:
                          description: Message has the reason, in the cloud's words
                            if it was the cloud's doing.
                          type: string
                        name:
                          description: Name is that of its Node, if it had one. A
                            later Node may have it too.
                          type: string
                        signs:
                          description: Signs are the last that its Node gave.
                          items:
                            description: Sign is something about a Node that may bear
                              on why it left.
                            properties:
                              detail:
                                description: Detail is its status, value or message.
                                type: string
                              kind:
                                description: Kind says where it was seen.
                                type: string
                              name:
                                description: Name is the condition's type, the taint's
                                  key or the Event's reason.
                                type: string
                            required:
                            - kind
                            - name
                            type: object
                          type: array
                          x-kubernetes-list-type: atomic
                      required:
                      - at
                      - cause
                      - group
                      - instance
                      - jobs
                      - message
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  losses:
                    description: |-
                      Losses counts lost jobs by instance and cause. It has the last 100
                      entries, oldest first.
                    items:
                      description: JobLoss counts the jobs that one instance has lost
                        to one cause.
                      properties:
                        at:
                          description: At is when ebbtide noticed the last of them.
                          format: date-time
                          type: string
                        cause:
                          description: Cause is MachineLost, Forced, NodeDead or WorkerKilled.
                          type: string
                        instance:
                          description: Instance is the cloud's ID of the machine.
                          type: string
                        jobs:
                          description: Jobs is how many were lost.
                          format: int32
                          type: integer
                        name:
                          description: Name is that of its Node.
                          type: string
                      required:
                      - at
                      - cause
                      - instance
                      - jobs
                      - name
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                type: object
              ignoredSIGTERM:
                description: IgnoredSIGTERM lists up to 10 pod templates whose workers
                  ignore SIGTERM.
                items:
                  description: |-
                    IgnoredSIGTERM records a worker that was declared to finish on SIGTERM, and
                    did not. No other worker of its template is sent that signal.
                  properties:
                    forced:
                      description: |-
                        Forced says that somebody has since cut its grace short. Unless this or
                        TookJobs is set, the record goes when the pod does: it was only slow to exit.
                      type: boolean
                    pod:
                      description: Pod and UID identify the worker.
                      type: string
                    template:
                      description: Template is the hash of the pod template, from
                        the pod's labels.
                      type: string
                    tookJobs:
                      description: TookJobs says that it went on taking jobs. Otherwise
                        it stayed idle and alive.
                      type: boolean
                    uid:
                      description: |-
                        UID is a type that holds unique ID values, including UUIDs.  Because we
                        don't ONLY use UUIDs, this is an alias to string.  Being a type captures
                        intent and helps make sure that UIDs and names do not get conflated.
                      type: string
                  required:
                  - pod
                  - template
                  - uid
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              jobs:
                description: Jobs sets demand against supply.
                properties:
                  abandoned:
                    description: |-
                      Abandoned counts the jobs that are held by workers which are gone, and that
                      nobody claims. They are neither waiting nor running.
                    format: int64
                    type: integer
                  demand:
                    description: |-
                      Demand is waiting, running and spareJobs together, less the jobs that
                      more nodes would not help.
                    format: int64
                    type: integer
                  running:
                    description: Running counts the jobs that workers hold.
                    format: int64
                    type: integer
                  supply:
                    description: Supply is the slots that the pool has or is about
                      to have.
                    format: int64
                    type: integer
                  waiting:
                    description: Waiting counts the jobs that no worker holds.
                    format: int64
                    type: integer
                required:
                - demand
                - running
                - supply
                - waiting
                type: object
              launched:
                description: |-
                  Launched lists the instances that ebbtide saw appear and that have not
                  come into service. joinTimeout removes no others.
                items:
                  type: string
                type: array
                x-kubernetes-list-type: atomic
              nodeGroups:
                description: NodeGroups has the cloud's view of each group.
                items:
                  description: NodeGroupStatus is the cloud's view of one group.
                  properties:
                    busy:
                      description: Busy says why the group takes no write for now.
                      type: string
                    checkpoint:
                      description: |-
                        Checkpoint is what ebbtide has to remember of the group across a restart,
                        such as whose operation on it failed. Its form may change.
                      type: string
                    error:
                      description: Error says why the group cannot be read or changed.
                      type: string
                    hazards:
                      description: Hazards are its settings by which a job could be
                        lost.
                      items:
                        description: Hazard is a setting by which the cloud, or another
                          tool, could take a busy machine.
                        properties:
                          fix:
                            description: Fix says what to change.
                            type: string
                          message:
                            description: Message says what the setting does.
                            type: string
                          reason:
                            description: Reason is one word for the setting, such
                              as AZRebalance.
                            type: string
                          severity:
                            description: Severity says how sure the harm is.
                            type: string
                        required:
                        - fix
                        - message
                        - reason
                        - severity
                        type: object
                      type: array
                      x-kubernetes-list-type: atomic
                    launchFailure:
                      description: LaunchFailure says why the other groups are preferred
                        for now.
                      type: string
                    maxSize:
                      description: MaxSize is the cloud's own upper bound on Size,
                        if it has one.
                      format: int32
                      type: integer
                    minSize:
                      description: MinSize is the cloud's own lower bound on Size.
                      format: int32
                      type: integer
                    name:
                      description: Name identifies the group, as CLOUD/LOCATION/NAME.
                      type: string
                    reason:
                      description: Reason is the one that CloudReady has for that
                        error.
                      type: string
                    size:
                      description: Size is the instances that the group has or is
                        launching.
                      format: int32
                      type: integer
                    unfilled:
                      description: Unfilled is the part of Size for which no instance
                        exists yet.
                      format: int32
                      type: integer
                  required:
                  - minSize
                  - name
                  - size
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              nodes:
                description: Nodes lists up to 1000 instances, those next to leave
                  first.
                items:
                  description: NodeStatus describes one instance of the pool.
                  properties:
                    awaitedPods:
                      description: |-
                        AwaitedPods counts its pods that are not the pool's workers and have to
                        finish by themselves.
                      format: int32
                      type: integer
                    group:
                      description: Group is the name of its node group.
                      type: string
                    instance:
                      description: Instance is the cloud's ID of the machine.
                      type: string
                    jobs:
                      description: Jobs is how many jobs it is seen to hold.
                      format: int32
                      type: integer
                    name:
                      description: |-
                        Name is the Node's name. It is absent until the instance registers, and stays
                        if the Node is deleted.
                      type: string
                    reason:
                      description: Reason says why it is kept, or what its retirement
                        waits for.
                      type: string
                    registeredAt:
                      description: RegisteredAt is when its Node was created.
                      format: date-time
                      type: string
                    removableBy:
                      description: |-
                        RemovableBy is the least that "ebbtide scale-down" needs to remove it. It is
                        absent if no request can, or if the node is already leaving. A node that is
                        Joining or Unavailable has to be named with --node.
                      type: string
                    slots:
                      description: Slots is what it adds to supply.
                      format: int32
                      type: integer
                    state:
                      description: State says what it is doing for the pool.
                      type: string
                    unseenWorkers:
                      description: UnseenWorkers counts its workers that may hold
                        jobs beyond Jobs.
                      format: int32
                      type: integer
                  required:
                  - group
                  - instance
                  - jobs
                  - reason
                  - slots
                  - state
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              observedGeneration:
                description: ObservedGeneration is the generation of the spec that
                  this describes.
                format: int64
                type: integer
              protected:
                description: |-
                  Protected lists the instances to which this pool has given scale-in protection.
                  Deleting the pool lifts it from these, and from no others.
                items:
                  type: string
                type: array
                x-kubernetes-list-type: atomic
              queues:
                description: Queues has each queue's last reading.
                items:
                  description: QueueStatus is one queue's last reading.
                  properties:
                    absent:
                      description: |-
                        Absent says what the broker has no trace of. It counts as empty, but
                        its name may be misspelt.
                      type: string
                    checkpoint:
                      description: Checkpoint lets the next controller notice such
                        a loss. Its form may change.
                      type: string
                    error:
                      description: Error says why the queue is unknown, and Reason
                        does so in one word.
                      type: string
                    lostDataAt:
                      description: LostDataAt is when this controller last noticed
                        that the broker had lost data.
                      format: date-time
                      type: string
                    maxRunning:
                      description: |-
                        MaxRunning is the most of its jobs that can run at once, if the broker or
                        maxConcurrency sets a limit. Those waiting beyond it add no demand.
                      format: int64
                      type: integer
                    name:
                      description: Name is the queue's name in the spec.
                      type: string
                    note:
                      description: |-
                        Note says what else the source has to tell of its counts, such as how many
                        of Kafka's partitions have lag.
                      type: string
                    paused:
                      description: Paused says what the queue's framework has paused
                        or stopped.
                      type: string
                    pausedJobs:
                      description: |-
                        PausedJobs counts the jobs that the pause holds back. They are not part
                        of waiting, and add no demand.
                      format: int64
                      type: integer
                    reason:
                      description: Reason is Pending, SecretMissing or QueueUnknown.
                      type: string
                    running:
                      description: Running is absent when the queue is unknown or
                        does not say.
                      format: int64
                      type: integer
                    waiting:
                      description: |-
                        Waiting is absent when the queue is unknown. It includes the running
                        jobs where the broker cannot tell them apart.
                      format: int64
                      type: integer
                  required:
                  - name
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              refreshed:
                description: |-
                  Refreshed repeats the annotation ebbtide.io/refresh, once the workers have
                  been read since it was set. "ebbtide scale-down --force" plans from that status.
                type: string
              roll:
                description: Roll follows the request made with "ebbtide roll".
                properties:
                  finishedAt:
                    description: FinishedAt is set once none remains.
                    format: date-time
                    type: string
                  halted:
                    description: Halted says why the roll has stopped for good.
                    type: string
                  id:
                    description: ID identifies the request.
                    type: string
                  kept:
                    description: Kept counts those that have to stay.
                    format: int32
                    type: integer
                  remaining:
                    description: Remaining lists those that are still to be replaced.
                    items:
                      type: string
                    type: array
                    x-kubernetes-list-type: atomic
                  total:
                    description: Total is how many instances the pool had when it
                      was asked.
                    format: int32
                    type: integer
                required:
                - id
                - total
                type: object
              rollout:
                description: Rollout is set while some worker is of an older pod template.
                properties:
                  finishing:
                    description: Finishing counts the old workers that take no more
                      jobs, and have yet to exit.
                    format: int32
                    type: integer
                  finishingSince:
                    description: FinishingSince is when the first of them was told
                      to stop.
                    format: date-time
                    type: string
                  old:
                    description: Old counts the other workers that have a node.
                    format: int32
                    type: integer
                  updated:
                    description: Updated counts the running workers of the newest
                      template.
                    format: int32
                    type: integer
                  waitingFor:
                    description: WaitingFor says what else the rollout waits for.
                    type: string
                required:
                - old
                - updated
                type: object
              scaleDown:
                description: ScaleDown follows the request made with "ebbtide scale-down".
                properties:
                  asked:
                    description: Asked is how many nodes the request asked to remove.
                    format: int32
                    type: integer
                  finishedAt:
                    description: FinishedAt is set once every chosen node is removed
                      or kept.
                    format: date-time
                    type: string
                  holdAt:
                    description: HoldAt is that cap, in nodes.
                    format: int32
                    type: integer
                  holdUntil:
                    description: HoldUntil is when the cap that --hold put on the
                      pool ends.
                    format: date-time
                    type: string
                  id:
                    description: ID identifies the request.
                    type: string
                  message:
                    description: Message says why fewer were chosen than asked for.
                    type: string
                  nodes:
                    description: |-
                      Nodes are the nodes chosen. They are recorded before any is touched, so
                      that a restart cannot choose more.
                    items:
                      description: ScaleDownNode is one node of a request.
                      properties:
                        instance:
                          description: Instance is the cloud's ID of the machine.
                          type: string
                        interrupted:
                          description: Interrupted counts the jobs that --force has
                            ended on it.
                          format: int32
                          type: integer
                        name:
                          description: Name is the Node's name.
                          type: string
                        phase:
                          description: Phase is how far it has come.
                          type: string
                        reason:
                          description: Reason says why it was kept.
                          type: string
                        unseenWorkers:
                          description: |-
                            UnseenWorkers counts the workers that --force has ended without knowing
                            their jobs.
                          format: int32
                          type: integer
                      required:
                      - instance
                      - name
                      - phase
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                required:
                - asked
                - id
                type: object
              schedules:
                description: Schedules says where each schedule stands, in the order
                  of the spec.
                items:
                  description: ScheduleStatus says where one schedule stands.
                  properties:
                    activeUntil:
                      description: ActiveUntil is set while it is active. It is the
                        end of the latest start.
                      format: date-time
                      type: string
                    error:
                      description: Error says why it cannot be used. The pool does
                        not shrink meanwhile.
                      type: string
                    name:
                      description: Name is its start and time zone, by which reasons
                        refer to it.
                      type: string
                    nextStart:
                      description: NextStart is when it next begins.
                      format: date-time
                      type: string
                  required:
                  - name
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              size:
                description: Size counts the pool's instances.
                properties:
                  inService:
                    description: InService counts the nodes that take jobs.
                    format: int32
                    type: integer
                  joining:
                    description: Joining counts the instances that were asked for
                      and are not in service.
                    format: int32
                    type: integer
                  retiring:
                    description: Retiring counts the nodes that are on their way out.
                    format: int32
                    type: integer
                  total:
                    description: Total is what counts against maxNodes.
                    format: int32
                    type: integer
                required:
                - inService
                - joining
                - retiring
                - total
                type: object
              spared:
                description: Spared lists nodes whose retirement failed or was cancelled
                  by a person.
                items:
                  description: SparedNode is a node that is not chosen for retirement
                    for a while.
                  properties:
                    reason:
                      description: Reason says how its last retirement ended.
                      type: string
                    uid:
                      description: UID is the Node's UID.
                      type: string
                    until:
                      description: Until is when it may be chosen again.
                      format: date-time
                      type: string
                  required:
                  - reason
                  - uid
                  - until
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              stall:
                description: |-
                  Stall is set while the workers are not getting jobs done. The pool then adds
                  no more than one node, or one worker, for the jobs that wait.
                properties:
                  message:
                    description: Message says what was seen, in Kubernetes' own words
                      where it gives any.
                    type: string
                  reason:
                    description: Reason is WorkersNotStarting or JobsNotTaken.
                    type: string
                  since:
                    description: Since is when that was found.
                    format: date-time
                    type: string
                  template:
                    description: Template identifies the workers' pod template at
                      that time.
                    type: string
                  widespread:
                    description: |-
                      Widespread says that more than one node has been of no use, so that another
                      machine is unlikely to do better.
                    type: boolean
                required:
                - message
                - reason
                - since
                type: object
              stopping:
                description: Stopping lists up to 20 workers whose removal the shield
                  has held back, the longest held first.
                items:
                  description: StoppingWorker is a worker whose deletion or eviction
                    the shield has held back.
                  properties:
                    askedBy:
                      description: AskedBy is the user who asked, and Since is when.
                      type: string
                    pod:
                      description: Pod is its name.
                      type: string
                    since:
                      format: date-time
                      type: string
                    waitingFor:
                      description: WaitingFor says why it has not been removed yet.
                      type: string
                  required:
                  - askedBy
                  - pod
                  - since
                  - waitingFor
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              unknownHolders:
                description: UnknownHolders names up to 10 holders of jobs that match
                  no pod.
                items:
                  type: string
                type: array
                x-kubernetes-list-type: atomic
              updatedAt:
                description: |-
                  UpdatedAt is when this was written: on a change, and once a minute. Counts, the decision,
                  the conditions' messages and the list of nodes can lag by 10 ms for each node, up to 10 s.
                format: date-time
                type: string
              verification:
                description: Verification follows the request made with "ebbtide verify".
                properties:
                  id:
                    description: ID identifies the request.
                    type: string
                  trials:
                    description: Trials has an entry for each node group. They run
                      one after another.
                    items:
                      description: Trial follows one machine that is added to a group,
                        checked and removed.
                      properties:
                        checks:
                          description: Checks are the results so far.
                          items:
                            description: Check is one result of a Trial.
                            properties:
                              message:
                                description: Message says what was found.
                                type: string
                              name:
                                description: Name says what was checked, such as join
                                  or fence.
                                type: string
                              took:
                                description: Took is the time from the start of its
                                  step to the result.
                                type: string
                              verdict:
                                description: Verdict is Pass, Failure or Unchecked.
                                type: string
                            required:
                            - message
                            - name
                            - took
                            - verdict
                            type: object
                          type: array
                          x-kubernetes-list-type: atomic
                        group:
                          description: Group is the name of the node group.
                          type: string
                        instance:
                          description: Instance is the cloud's ID of the machine.
                          type: string
                        instanceName:
                          description: InstanceName is how its Node's provider ID
                            refers to it.
                          type: string
                        node:
                          description: Node is the name of its Node.
                          type: string
                        others:
                          description: |-
                            Others are the group's instances before it grew. They are recorded first, so
                            that a restart can neither add a second machine nor take one of them for the new one.
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: atomic
                        size:
                          description: Size is the group's size before it grew.
                          format: int32
                          type: integer
                        step:
                          description: Step is how far it has come.
                          type: string
                        stepSince:
                          description: StepSince is when that step began.
                          format: date-time
                          type: string
                      required:
                      - group
                      - step
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                required:
                - id
                type: object
              volumes:
                description: Volumes says where the workers of a StatefulSet with
                  volumes last ran.
                items:
                  description: VolumeHome is a place where some workers of a StatefulSet
                    have their volumes.
                  properties:
                    group:
                      description: Group is the name of a node group.
                      type: string
                    ordinals:
                      description: Ordinals are those of the workers, counted from
                        0.
                      items:
                        format: int32
                        type: integer
                      type: array
                      x-kubernetes-list-type: atomic
                    zone:
                      description: Zone is absent if the cloud does not say.
                      type: string
                  required:
                  - group
                  - ordinals
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              workerSets:
                description: WorkerSets has each of spec.workerSets, in that order.
                items:
                  description: WorkerSetStatus is what the controller last saw and
                    decided for one of spec.workerSets.
                  properties:
                    decision:
                      description: Decision says what ebbtide is doing about its workers,
                        or why it is doing nothing.
                      type: string
                    forgottenJobs:
                      description: ForgottenJobs lists the workers whose jobs a broker
                        may have forgotten.
                      properties:
                        unlisted:
                          description: |-
                            Unlisted is set if there are more. After a restart of the controller it
                            applies to every worker that is not listed and is older than the loss.
                          properties:
                            jobs:
                              description: Jobs is how many the worker held in that
                                reading, if it was named.
                              format: int32
                              type: integer
                            queue:
                              description: Queue names the queue that lost its data.
                              type: string
                            relearnedBy:
                              description: |-
                                RelearnedBy is when workers will have told the broker of their jobs again,
                                if they do that.
                              format: date-time
                              type: string
                            seenAt:
                              description: SeenAt is the time of the last reading
                                before the loss, or else Since.
                              format: date-time
                              type: string
                            since:
                              description: Since is when the loss was noticed.
                              format: date-time
                              type: string
                          required:
                          - queue
                          - seenAt
                          - since
                          type: object
                        workers:
                          description: Workers lists up to 250 of them.
                          items:
                            description: DoubtedWorker is a worker that may be running
                              a forgotten job.
                            properties:
                              jobs:
                                description: Jobs is how many the worker held in that
                                  reading, if it was named.
                                format: int32
                                type: integer
                              queue:
                                description: Queue names the queue that lost its data.
                                type: string
                              relearnedBy:
                                description: |-
                                  RelearnedBy is when workers will have told the broker of their jobs again,
                                  if they do that.
                                format: date-time
                                type: string
                              seenAt:
                                description: SeenAt is the time of the last reading
                                  before the loss, or else Since.
                                format: date-time
                                type: string
                              since:
                                description: Since is when the loss was noticed.
                                format: date-time
                                type: string
                              uid:
                                description: UID is that of its pod.
                                type: string
                            required:
                            - queue
                            - seenAt
                            - since
                            - uid
                            type: object
                          type: array
                          x-kubernetes-list-type: atomic
                      type: object
                    ignoredSIGTERM:
                      description: IgnoredSIGTERM lists up to 10 pod templates whose
                        workers ignore SIGTERM.
                      items:
                        description: |-
                          IgnoredSIGTERM records a worker that was declared to finish on SIGTERM, and
                          did not. No other worker of its template is sent that signal.
                        properties:
                          forced:
                            description: |-
                              Forced says that somebody has since cut its grace short. Unless this or
                              TookJobs is set, the record goes when the pod does: it was only slow to exit.
                            type: boolean
                          pod:
                            description: Pod and UID identify the worker.
                            type: string
                          template:
                            description: Template is the hash of the pod template,
                              from the pod's labels.
                            type: string
                          tookJobs:
                            description: TookJobs says that it went on taking jobs.
                              Otherwise it stayed idle and alive.
                            type: boolean
                          uid:
                            description: |-
                              UID is a type that holds unique ID values, including UUIDs.  Because we
                              don't ONLY use UUIDs, this is an alias to string.  Being a type captures
                              intent and helps make sure that UIDs and names do not get conflated.
                            type: string
                        required:
                        - pod
                        - template
                        - uid
                        type: object
                      type: array
                      x-kubernetes-list-type: atomic
                    jobs:
                      description: Jobs sets its demand against its supply.
                      properties:
                        abandoned:
                          description: |-
                            Abandoned counts the jobs that are held by workers which are gone, and that
                            nobody claims. They are neither waiting nor running.
                          format: int64
                          type: integer
                        demand:
                          description: |-
                            Demand is waiting, running and spareJobs together, less the jobs that
                            more nodes would not help.
                          format: int64
                          type: integer
                        running:
                          description: Running counts the jobs that workers hold.
                          format: int64
                          type: integer
                        supply:
                          description: Supply is the slots that the pool has or is
                            about to have.
                          format: int64
                          type: integer
                        waiting:
                          description: Waiting counts the jobs that no worker holds.
                          format: int64
                          type: integer
                      required:
                      - demand
                      - running
                      - supply
                      - waiting
                      type: object
                    name:
                      description: Name is the set's name in the spec.
                      type: string
                    rollout:
                      description: Rollout is set while some worker is of an older
                        pod template.
                      properties:
                        finishing:
                          description: Finishing counts the old workers that take
                            no more jobs, and have yet to exit.
                          format: int32
                          type: integer
                        finishingSince:
                          description: FinishingSince is when the first of them was
                            told to stop.
                          format: date-time
                          type: string
                        old:
                          description: Old counts the other workers that have a node.
                          format: int32
                          type: integer
                        updated:
                          description: Updated counts the running workers of the newest
                            template.
                          format: int32
                          type: integer
                        waitingFor:
                          description: WaitingFor says what else the rollout waits
                            for.
                          type: string
                      required:
                      - old
                      - updated
                      type: object
                    stall:
                      description: |-
                        Stall is set while the workers are not getting jobs done. The pool then adds
                        no more than one node, or one worker, for the jobs that wait.
                      properties:
                        message:
                          description: Message says what was seen, in Kubernetes'
                            own words where it gives any.
                          type: string
                        reason:
                          description: Reason is WorkersNotStarting or JobsNotTaken.
                          type: string
                        since:
                          description: Since is when that was found.
                          format: date-time
                          type: string
                        template:
                          description: Template identifies the workers' pod template
                            at that time.
                          type: string
                        widespread:
                          description: |-
                            Widespread says that more than one node has been of no use, so that another
                            machine is unlikely to do better.
                          type: boolean
                      required:
                      - message
                      - reason
                      - since
                      type: object
                    volumes:
                      description: Volumes says where the workers of a StatefulSet
                        with volumes last ran.
                      items:
                        description: VolumeHome is a place where some workers of a
                          StatefulSet have their volumes.
                        properties:
                          group:
                            description: Group is the name of a node group.
                            type: string
                          ordinals:
                            description: Ordinals are those of the workers, counted
                              from 0.
                            items:
                              format: int32
                              type: integer
                            type: array
                            x-kubernetes-list-type: atomic
                          zone:
                            description: Zone is absent if the cloud does not say.
                            type: string
                        required:
                        - group
                        - ordinals
                        type: object
                      type: array
                      x-kubernetes-list-type: atomic
                    workers:
                      description: Workers counts the workers, unless they simply
                        fill the pool's nodes.
                      properties:
                        running:
                          description: Running counts those that can take a job, or
                            have one.
                          format: int32
                          type: integer
                        starting:
                          description: Starting counts those that wait for a node,
                            or have one and do not run yet.
                          format: int32
                          type: integer
                        stopping:
                          description: Stopping counts those that take no more jobs,
                            and have yet to exit.
                          format: int32
                          type: integer
                        wanted:
                          description: Wanted is how many demand calls for, within
                            the pool's limits.
                          format: int32
                          type: integer
                      required:
                      - running
                      - starting
                      - stopping
                      - wanted
                      type: object
                  required:
                  - name
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              workers:
                description: Workers counts the workers, unless they simply fill the
                  pool's nodes.
                properties:
                  running:
                    description: Running counts those that can take a job, or have
                      one.
                    format: int32
                    type: integer
                  starting:
                    description: Starting counts those that wait for a node, or have
                      one and do not run yet.
                    format: int32
                    type: integer
                  stopping:
                    description: Stopping counts those that take no more jobs, and
                      have yet to exit.
                    format: int32
                    type: integer
                  wanted:
                    description: Wanted is how many demand calls for, within the pool's
                      limits.
                    format: int32
                    type: integer
                required:
                - running
                - starting
                - stopping
                - wanted
                type: object
              workloads:
                description: |-
                  Workloads lists the workers that the spec names, and before them those that
                  it named earlier and that still have pods.
                items:
                  description: WorkloadRecord is workers that the spec names, or once
                    named.
                  properties:
                    daemonSet:
                      type: string
                    deployment:
                      type: string
                    finishesOnSIGTERM:
                      description: FinishesOnSIGTERM and JobsAreRetried are as in
                        Workers.
                      type: boolean
                    jobFrom:
                      description: JobFrom names the template of the Jobs that ebbtide
                        starts.
                      properties:
                        cronJob:
                          description: CronJob names a suspended CronJob in the workers'
                            namespace. Its schedule is not used.
                          maxLength: 52
                          pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                          type: string
                      required:
                      - cronJob
                      type: object
                    jobsAreRetried:
                      type: boolean
                    matchLabels:
                      additionalProperties:
                        type: string
                      type: object
                    namespace:
                      description: Namespace, and one of the next five, are as in
                        Workers.
                      type: string
                    queues:
                      description: Queues is a digest of the pool's queues, if those
                        named the busy workers.
                      type: string
                    statefulSet:
                      type: string
                    until:
                      description: Until is when the spec stopped naming them.
                      format: date-time
                      type: string
                  required:
                  - namespace
                  type: object
                type: array
                x-kubernetes-list-type: atomic
            type: object
        required:
        - spec
        type: object
        x-kubernetes-validations:
        - message: metadata.name may have at most 63 characters
          rule: size(self.metadata.name) <= 63
    served: true
    storage: true
    subresources:
      status: {}
