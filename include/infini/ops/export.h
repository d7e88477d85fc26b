#ifndef INFINI_OPS_EXPORT_H_
#define INFINI_OPS_EXPORT_H_

// The library is built with hidden visibility; this marks its public symbols.
#define INFINI_OPS_API __attribute__((visibility("default")))

#endif  // INFINI_OPS_EXPORT_H_
