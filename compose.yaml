# Two replicas behind Caddy: OPYS_DOMAIN=opys.example.org docker compose up --detach
x-replica: &replica
  build: .
  restart: unless-stopped
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  mem_limit: 1500m
  stop_grace_period: 40s
  networks: [inside]
  environment:
    OPYS_PROXIES: 10.0.0.0/8, 172.16.0.0/12, 192.168.0.0/16 # only Caddy can reach this network
    OPYS_CORES: ${OPYS_CORES:-2} # more cores do more at once, and need more memory
    OPYS_API_KEYS:
    OPYS_CORS_ORIGINS:
    OPYS_RATE_LIMIT:

services:
  opys-1: *replica
  opys-2: *replica
  caddy:
    image: caddy:2.10
    restart: unless-stopped
    depends_on: [opys-1, opys-2]
    ports: ["80:80", "443:443"]
    networks: [inside, outside]
    environment:
      OPYS_DOMAIN: ${OPYS_DOMAIN:-localhost}
    volumes:
      - ./deploy/Caddyfile:/etc/caddy/Caddyfile:ro
      - certificates:/data

networks:
  inside:
    internal: true # the replicas have no way out
  outside:

volumes:
  certificates:
