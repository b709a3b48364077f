# A tag such as v0.1.0 becomes a draft release, with the packages and the image for each architecture.
name: release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  build:
    strategy:
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Check that the tag names the version
        run: grep -F "project(mcpaudit VERSION ${GITHUB_REF_NAME#v} " CMakeLists.txt
      - name: Build the image
        run: |
          image=mcpaudit:${GITHUB_REF_NAME#v}
          docker build -f ci/image/Dockerfile -t "$image" .
          docker run --rm --network none "$image" --version
          mkdir dist
          docker save "$image" | gzip -n >"dist/mcpaudit-image-${GITHUB_REF_NAME#v}-$(arch).tar.gz"
      # On the oldest supported system, since a .deb asks for the libraries that it was built with.
      - name: Build and check the packages
        run: |
          SOURCE_DATE_EPOCH=$(git log -1 --format=%ct)
          export SOURCE_DATE_EPOCH
          docker run --rm -e SOURCE_DATE_EPOCH -v "$PWD:/source" -w /source debian:12 sh -ec '
            ci/package
            apt-get install -y -qq --no-install-recommends lintian
            lintian --fail-on error,warning build-package/dist/*.deb'
          cp build-package/dist/*.deb build-package/dist/*.tar.gz dist
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.runner }}
          path: dist
          if-no-files-found: error

  release:
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - name: Draft the release
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          sha256sum -- *.deb *.tar.gz >SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes ./*
