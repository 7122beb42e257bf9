package harness

import (
	"fmt"
	"net"
	"os"
	"testing"
)

// Where nginx is installed. The package's BUILD.bazel sets it.
const nginxVar = "CUTTLE_NGINX"

const nginxConfig = `
daemon off; master_process off; user root root; pid nginx.pid;
events {}
http {
  access_log off;
  client_body_temp_path temp; proxy_temp_path temp; fastcgi_temp_path temp; uwsgi_temp_path temp; scgi_temp_path temp;
  client_body_buffer_size 256k;
  %s
}`

const nginxProxy = `
  upstream backend { server %s; keepalive 32; }
  server {
    listen %s;
    location / { proxy_pass http://backend; }
    %s
  }`

// MainWithNginx is Main for a package that calls StartNginx. Under `go test` it installs nginx,
// while there still is a network.
func MainWithNginx(m *testing.M) {
	if os.Getenv(nginxVar) == "" {
		prefix, err := output(InCheckout("tools/env"), "nginx")
		if err != nil {
			fmt.Fprintln(os.Stderr, "harness: installing nginx:", err)
			os.Exit(1)
		}
		os.Setenv(nginxVar, prefix)
	}
	Main(m)
}

// StartNginx runs nginx as a reverse proxy for a backend, with these directives in its server
// block. It returns nginx's address once that accepts connections.
func StartNginx(t testing.TB, backend, directives string) string {
	t.Helper()
	addr := NewAddr()
	StartNginxWith(t, addr, fmt.Sprintf(nginxProxy, backend, addr, directives))
	return addr
}

// StartNginxWith runs nginx with these directives in its http block, which must listen on addr.
func StartNginxWith(t testing.TB, addr, directives string) {
	t.Helper()
	dir := t.TempDir()
	config := WriteFile(t, dir, "nginx.conf", fmt.Sprintf(nginxConfig, directives))
	Start(t, os.Getenv(nginxVar)+"/sbin/nginx", "-p", dir, "-c", config, "-e", "stderr")
	Eventually(t, func() error {
		conn, err := net.Dial("tcp", addr)
		if err != nil {
			return err
		}
		return conn.Close()
	})
}
