/* Turns the JVM's internal names into the ones that Java programmers write, as UTF-8.
 * Each function appends text, with no NUL, to `out`. */
#pragma once

#include "common/base/buffer.h"

/* "shop/Cart" or "shop.Cart" becomes "shop.Cart". A hidden class loses its address, and a lambda its
 * counter as well, so that names agree between runs. */
void java_put_class_name(struct buffer *out, const char *name, size_t length);
/* "[Lshop/Cart;" becomes "shop.Cart[]". Returns what follows the type. */
const char *java_put_type(struct buffer *out, const char *at);
/* "(ILjava/lang/String;)V" becomes "(int,java.lang.String)". */
void java_put_parameters(struct buffer *out, const char *descriptor);
/* The class "shop/Cart" and the source "Cart.java" give "shop/Cart.java". */
void java_put_source_path(struct buffer *out, const char *class_name, size_t length, const char *source);
/* A code source's URL becomes a path: "jar:file:/my%20app.jar!/lib/a.jar!/" gives "/my app.jar!/lib/a.jar".
 * Any other scheme stays, without its user and password. */
void java_put_origin(struct buffer *out, const char *url);
/* Modified UTF-8 becomes UTF-8. */
void java_put_text(struct buffer *out, const char *text, size_t length);
