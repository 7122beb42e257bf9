// Tests the package and the image, each in a root folder that hides the rest of the machine.
package artefacts

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"debug/elf"
	"encoding/json"
	"io"
	"net"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"syscall"
	"testing"

	h "cuttle.dev/tests/harness"
)

func TestMain(m *testing.M) { h.Main(m) }

// built opens an output of //deploy, from the top of Bazel's runfiles or from this package's folder.
func built(t *testing.T, name string) io.Reader {
	file, err := os.Open("deploy/" + name)
	if err != nil {
		file, err = os.Open("../../../bazel-bin/deploy/" + name)
	}
	h.Must(t, err)
	t.Cleanup(func() { file.Close() })
	return file
}

// unpack returns the content of an archive's files. It also requires that nothing tells when or by
// whom the archive was made.
func unpack(t *testing.T, archive io.Reader, dir string) map[string][]byte {
	files := map[string][]byte{}
	for reader := tar.NewReader(archive); ; {
		header, err := reader.Next()
		if err == io.EOF {
			return files
		}
		h.Must(t, err)
		if header.ModTime.Unix() != 0 || header.Uid+header.Gid != 0 || header.Uname != "" || header.Mode != 0o644 && header.Mode != 0o755 {
			t.Errorf("%s depends on the machine that packed it: %+v", header.Name, header)
		}
		if header.Typeflag != tar.TypeDir {
			files[header.Name], err = io.ReadAll(reader)
			h.Must(t, err)
			writeFile(t, filepath.Join(dir, header.Name), files[header.Name], header.FileInfo().Mode())
		}
	}
}

func writeFile(t *testing.T, path string, content []byte, mode os.FileMode) {
	h.Must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	h.Must(t, os.WriteFile(path, content, mode))
}

// newRoot returns a folder that has /proc and two devices, as a container's root would.
func newRoot(t *testing.T) string {
	root := t.TempDir()
	h.Must(t, os.Mkdir(root+"/proc", 0o755))
	writeFile(t, root+"/dev/null", nil, 0o644)
	writeFile(t, root+"/dev/urandom", nil, 0o644)
	for _, path := range []string{"/proc", "/dev/null", "/dev/urandom"} {
		h.Must(t, syscall.Mount(path, root+path, "", syscall.MS_BIND|syscall.MS_REC, ""))
		t.Cleanup(func() { h.Must(t, syscall.Unmount(root+path, syscall.MNT_DETACH)) })
	}
	return root
}

func startIn(t *testing.T, root string, args ...string) *h.Process {
	return h.StartCommand(t, &exec.Cmd{Path: args[0], Args: args, Dir: "/", Env: []string{},
		SysProcAttr: &syscall.SysProcAttr{Chroot: root}})
}

func servesTheDemo(t *testing.T, root, program string) {
	demo := startIn(t, root, program)
	demo.AwaitOutput("Ctrl-C")
	url := regexp.MustCompile(`demo Gateway on (http://[0-9.]+:[0-9]+)`).FindStringSubmatch(demo.Output())[1]
	h.Get(t, url+"/api/orders").Want(200)
	demo.Stop()
}

// compilesScripts requires that the program finds the Rhai module by itself.
func compilesScripts(t *testing.T, root, program string) {
	for code, want := range map[string]int{"let a = 1;": 0, "let = 1;": 1} {
		h.WriteFile(t, root, "config.yaml", "plugins: [{name: a, plugin_type: script, config: {code: '"+code+"'}}]")
		validate := startIn(t, root, program, "validate", "-c", "/config.yaml")
		h.Equal(t, "the exit code for "+code, validate.Wait(), want)
	}
}

func wantFiles(t *testing.T, files map[string][]byte, prefix string, names ...string) {
	t.Helper()
	for _, name := range names {
		if len(files[prefix+name]) == 0 {
			t.Errorf("%s is missing", prefix+name)
		}
	}
}

var sharedFiles = []string{
	"bin/cuttle", "bin/cuttle-proxy", "lib/cuttle/filters/rhai.so", "share/doc/cuttle/LICENSE",
	"share/doc/cuttle/third-party/index.txt", "share/doc/cuttle/third-party/libgrpc/LICENSE",
}

func TestPackageRunsFromAnyFolderWithOnlyTheCLibrary(t *testing.T) {
	archive, err := gzip.NewReader(built(t, "cuttle.tar.gz"))
	h.Must(t, err)
	root := newRoot(t)
	files := unpack(t, archive, root+"/some where")
	wantFiles(t, files, "cuttle/", append(sharedFiles, "include/cuttle_filter.h", "include/cuttle_sdk.h",
		"lib/systemd/system/cuttle.service", "lib/systemd/system/cuttle-proxy.service")...)

	cache := filepath.Dir(filepath.Dir(os.Getenv("CUTTLE_TEST_TOOLS")))
	for name, content := range files {
		if bytes.Contains(content, []byte(cache+"/env/")) {
			t.Errorf("%s names the toolchain's folder", name)
		}
	}

	glibc := regexp.MustCompile(`/\S+/(ld-linux-x86-64|lib(c|dl|m|pthread|resolv|rt|util))\.so\.\d`)
	for _, library := range glibc.FindAllString(h.Run(t, "ldd", root+"/some where/cuttle/bin/cuttle"), -1) {
		content, err := os.ReadFile(library)
		h.Must(t, err)
		writeFile(t, root+library, content, 0o755)
	}
	servesTheDemo(t, root, "/some where/cuttle/bin/cuttle")
	compilesScripts(t, root, "/some where/cuttle/bin/cuttle")
	h.Equal(t, "cuttle-proxy's exit code", startIn(t, root, "/some where/cuttle/bin/cuttle-proxy", "--version").Wait(), 0)
}

func TestImage(t *testing.T) {
	blobs := unpack(t, built(t, "image.tar"), t.TempDir())
	var manifest []struct {
		Config           string
		RepoTags, Layers []string
	}
	var image struct {
		Config struct {
			User       string
			Entrypoint []string
		}
	}
	h.Must(t, json.Unmarshal(blobs["manifest.json"], &manifest))
	h.Must(t, json.Unmarshal(blobs[manifest[0].Config], &image))
	layer, root := blobs[manifest[0].Layers[0]], newRoot(t)
	files := unpack(t, bytes.NewReader(layer), root)
	cuttle := image.Config.Entrypoint[0]

	t.Run("is small, and not root", func(t *testing.T) {
		h.Equal(t, "layers", len(manifest[0].Layers), 1)
		if len(layer) > 120e6 {
			t.Errorf("it unpacks to %d bytes", len(layer))
		}
		h.Equal(t, "user", image.Config.User, "65532:65532")
		wantFiles(t, files, "usr/", sharedFiles...)
		h.Contains(t, "the CA roots", string(files["etc/ssl/certs/ca-certificates.crt"]), "BEGIN CERTIFICATE")
	})

	t.Run("holds no other program, and only libraries that are loaded", func(t *testing.T) {
		needed, present := map[string]bool{"cuttle": true, "cuttle-proxy": true}, map[string]bool{}
		for name, content := range files {
			if bytes.HasPrefix(content, []byte("#!")) {
				t.Errorf("%s is a script", name)
			}
			if object, err := elf.NewFile(bytes.NewReader(content)); err == nil {
				libraries, err := object.ImportedLibraries()
				h.Must(t, err)
				for _, library := range libraries {
					needed[library] = true
				}
				if path.Dir(name) != "usr/lib/cuttle/filters" {
					present[path.Base(name)] = true
				}
			}
		}
		h.Equal(t, "programs and libraries", present, needed)
	})

	t.Run("serves the demo", func(t *testing.T) { servesTheDemo(t, root, cuttle) })
	t.Run("has the Rhai module", func(t *testing.T) { compilesScripts(t, root, cuttle) })

	// The Kubernetes client resolves through the C library, which needs more than ldd tells.
	t.Run("resolves names", func(t *testing.T) {
		server, err := net.ListenPacket("udp", "127.0.0.1:53")
		h.Must(t, err)
		defer server.Close()
		queries := make(chan string, 1)
		go func() {
			query := make([]byte, 512)
			n, _, _ := server.ReadFrom(query)
			queries <- string(query[:n])
		}()
		h.WriteFile(t, root, "etc/resolv.conf", "nameserver 127.0.0.1\n")
		h.WriteFile(t, root, "kubeconfig", `{current-context: a, contexts: [{name: a, context: {cluster: a, user: a}}],
			clusters: [{name: a, cluster: {server: "https://apiserver.test"}}], users: [{name: a, user: {token: a}}]}`)
		agent := startIn(t, root, cuttle, "serve", "--kubeconfig", "/kubeconfig")
		defer agent.Kill()
		h.Contains(t, "the query", h.Receive(t, "a DNS query", queries), "apiserver")
	})
}
