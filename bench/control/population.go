package main

import (
	"crypto/rand"
	"errors"
	"fmt"
	"regexp"
	"strings"
)

// The two shapes of cluster are those of gateway-api-bench. An app has a route of its own on the
// Gateway's listener. A tenant is an app with a ListenerSet, a certificate and sixteen routes.
const (
	apps             = 5000
	tenants          = 2500
	routesPerTenant  = 16
	appsPerNamespace = 100

	appPrefix = "www"
	// Of the namespaces.
	namespacePrefix = "team-"
)

func nthApp(i int) app {
	return app{fmt.Sprintf("%s%02d", namespacePrefix, i/appsPerNamespace), fmt.Sprintf("app-%04d", i), nthAddress(i)}
}

func nthAddress(i int) string       { return fmt.Sprintf("10.9.0.%d", 10+i%16) }
func tenantPrefix(route int) string { return fmt.Sprintf("h-%d", route) }

// The app whose objects are copied. No part of these names occurs elsewhere in an object.
var model = app{"model-namespace", "model-app", "10.9.0.250"}

const modelPrefix = "model-prefix"

// population fills the cluster with copies of objects that the API server has admitted and the
// gateway has given a status, so that it is as a running installation would have left it.
type population struct {
	*cluster
	service, slice object
	tenant         []object
	// What the cluster holds. `routesOf` is whose routes the apps have, if they have any.
	apps, tenants int
	routesOf      implementation
}

func newPopulation(c *cluster) *population {
	for i := 0; i < apps; i += appsPerNamespace {
		c.create(namespace(nthApp(i).namespace))
	}
	for _, o := range []object{namespace(gatewayNamespace), namespace(model.namespace),
		cuttle.class(), cuttle.gateway(), traefik.class(), traefik.gateway()} {
		c.create(o)
	}
	return &population{cluster: c, service: c.create(model.service()), slice: c.create(model.slice())}
}

var (
	resourceVersion = regexp.MustCompile(`"resourceVersion":"\d+",`)
	uid             = regexp.MustCompile(`"uid":"[^"]*"`)
)

// copyFor makes one of the model's objects an app's.
func (o object) copyFor(a app, prefix string) object {
	names := strings.NewReplacer(model.namespace, a.namespace, model.name, a.name, model.address, a.address, modelPrefix, prefix)
	id := make([]byte, 16)
	rand.Read(id)
	json := uid.ReplaceAllLiteralString(names.Replace(resourceVersion.ReplaceAllLiteralString(o.json, "")),
		fmt.Sprintf(`"uid":"%x-%x-%x-%x-%x"`, id[:4], id[4:6], id[6:8], id[8:10], id[10:]))
	return object{o.kind, a.namespace, names.Replace(o.name), json}
}

// withStatus returns objects as they are once a gateway has served them, and removes them again.
func (p *population) withStatus(of implementation, objects ...object) []object {
	running := p.start(of)
	defer running.stop()
	for _, o := range objects {
		p.create(o)
	}
	for _, o := range objects {
		running.agent.Await(patience, func() error {
			if o.kind != secretKind && !strings.Contains(p.get(o).json, `"observedGeneration":1`) {
				return errors.New("no status for " + o.name)
			}
			return nil
		})
	}
	p.settle()
	for i, o := range objects {
		objects[i] = p.get(o)
	}
	for _, o := range objects {
		p.delete(o)
	}
	return objects
}

// holdApps leaves the cluster with every app and its route. With no implementation, without routes.
func (p *population) holdApps(of implementation) {
	if p.apps == apps && p.routesOf == of {
		return
	}
	p.erase(routeKind, namespacePrefix)
	var objects []object
	if of != (implementation{}) {
		route := p.withStatus(of, model.route(modelPrefix, of.parentRef()))[0]
		for i := range apps {
			objects = append(objects, route.copyFor(nthApp(i), appPrefix))
		}
	}
	for i := p.apps; i < apps; i++ {
		objects = append(objects, p.service.copyFor(nthApp(i), ""), p.slice.copyFor(nthApp(i), ""))
	}
	p.store(objects...)
	p.apps, p.routesOf = apps, of
	p.settle()
	progress("the cluster holds %d apps, with routes for %q", apps, of.name)
}

// holdTenants leaves the cluster with no apps, and at least so many tenants.
func (p *population) holdTenants(count int) {
	if p.apps > 0 {
		for _, k := range []kind{routeKind, serviceKind, sliceKind} {
			p.erase(k, namespacePrefix)
		}
		p.apps = 0
	}
	if p.tenant == nil {
		p.tenant = p.withStatus(cuttle, model.secret(), model.listenerSet(), model.route(modelPrefix, model.listenerSetRef()))
	}
	listenerSet, route := p.tenant[1], p.tenant[2]
	listenerSet.json = strings.Replace(listenerSet.json, `"attachedRoutes":1,`, fmt.Sprintf(`"attachedRoutes":%d,`, routesPerTenant), 1)
	var objects []object
	for ; p.tenants < count; p.tenants++ {
		a := nthApp(p.tenants)
		objects = append(objects, a.secret(), listenerSet.copyFor(a, ""), p.service.copyFor(a, ""), p.slice.copyFor(a, ""))
		for i := range routesPerTenant {
			objects = append(objects, route.copyFor(a, tenantPrefix(i)))
		}
	}
	p.store(objects...)
	p.settle()
	progress("the cluster holds %d tenants", count)
}
