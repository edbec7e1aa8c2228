# Untried: no image has been built from this file.
FROM node:22-bookworm AS build
WORKDIR /app
COPY . .
RUN npm ci --include=dev && npm prune --omit=dev --ignore-scripts

FROM node:22-bookworm-slim
# For rules that render: --build-arg PACKAGES="chromium fonts-noto-cjk"
ARG PACKAGES=""
RUN apt-get update && apt-get install -y --no-install-recommends ca-certificates $PACKAGES && rm -rf /var/lib/apt/lists/*
COPY --from=build /app/package.json /app/
COPY --from=build /app/node_modules /app/node_modules
COPY --from=build /app/dist /app/dist
COPY --from=build /app/engines /app/engines
COPY --from=build /app/demo /app/demo
RUN mkdir -p /data/rules && chown -R node /data
USER node
WORKDIR /data
ENTRYPOINT ["node", "/app/dist/bin/windrow.js"]
