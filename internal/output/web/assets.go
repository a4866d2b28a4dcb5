package web

import (
	"crypto/sha256"
	_ "embed"
	"encoding/hex"
	"net/http"
	"slices"
	"sync"
)

var (
	//go:embed assets/app.js
	script []byte
	//go:embed assets/app.css
	styles []byte
	//go:embed assets/icon.svg
	icon []byte
)

// assetsVersion is in every asset's address, so that browsers can keep them for good.
var assetsVersion = func() string {
	sum := sha256.Sum256(slices.Concat(script, styles, icon))
	return hex.EncodeToString(sum[:6])
}()

var assets = sync.OnceValue(func() map[string]reply {
	return map[string]reply{
		"app.js":   {http.StatusOK, "text/javascript; charset=utf-8", compress(script)},
		"app.css":  {http.StatusOK, "text/css; charset=utf-8", compress(styles)},
		"icon.svg": {http.StatusOK, "image/svg+xml", compress(icon)},
	}
})

func serveAsset(w http.ResponseWriter, r *http.Request) {
	asset, ok := assets()[r.PathValue("name")]
	if !ok {
		http.NotFound(w, r)
		return
	}
	if r.URL.Query().Get("v") == assetsVersion {
		w.Header().Set("Cache-Control", "private, max-age=31536000, immutable")
	}
	asset.write(w, r)
}
