/* The part of libmnl's interface that the scanner and libnftnl call, since distributions ship no
 * static archive of it. It is the layout of <linux/netlink.h>, and nothing more. */
#include <errno.h>
#include <libmnl/libmnl.h>
#include <string.h>

#define MESSAGE_HEADER sizeof(struct nlmsghdr)
#define ATTRIBUTE_HEADER sizeof(struct nlattr)

static size_t aligned(size_t size)
{
    return (size + 3) & ~(size_t)3;
}

static int refuse(int cause)
{
    errno = cause;
    return -1;
}

void *mnl_nlmsg_get_payload(const struct nlmsghdr *nlh)
{
    return (char *)nlh + MESSAGE_HEADER;
}

size_t mnl_nlmsg_get_payload_len(const struct nlmsghdr *nlh)
{
    return nlh->nlmsg_len - MESSAGE_HEADER;
}

void *mnl_nlmsg_get_payload_offset(const struct nlmsghdr *nlh, size_t offset)
{
    return (char *)nlh + MESSAGE_HEADER + aligned(offset);
}

void *mnl_nlmsg_get_payload_tail(const struct nlmsghdr *nlh)
{
    return (char *)nlh + aligned(nlh->nlmsg_len);
}

bool mnl_nlmsg_ok(const struct nlmsghdr *nlh, int len)
{
    return len >= (int)MESSAGE_HEADER && nlh->nlmsg_len >= MESSAGE_HEADER &&
           nlh->nlmsg_len <= (size_t)len;
}

struct nlmsghdr *mnl_nlmsg_next(const struct nlmsghdr *nlh, int *len)
{
    *len -= (int)aligned(nlh->nlmsg_len);
    return mnl_nlmsg_get_payload_tail(nlh);
}

struct nlmsghdr *mnl_nlmsg_put_header(void *buf)
{
    struct nlmsghdr *message = buf;
    *message = (struct nlmsghdr){.nlmsg_len = MESSAGE_HEADER};
    return message;
}

void *mnl_nlmsg_put_extra_header(struct nlmsghdr *nlh, size_t size)
{
    void *added = memset(mnl_nlmsg_get_payload_tail(nlh), 0, aligned(size));
    nlh->nlmsg_len += (uint32_t)aligned(size);
    return added;
}

uint16_t mnl_attr_get_type(const struct nlattr *attr)
{
    return (uint16_t)(attr->nla_type & NLA_TYPE_MASK);
}

void *mnl_attr_get_payload(const struct nlattr *attr)
{
    return (char *)attr + ATTRIBUTE_HEADER;
}

uint16_t mnl_attr_get_payload_len(const struct nlattr *attr)
{
    return (uint16_t)(attr->nla_len - ATTRIBUTE_HEADER);
}

const char *mnl_attr_get_str(const struct nlattr *attr)
{
    return mnl_attr_get_payload(attr);
}

bool mnl_attr_ok(const struct nlattr *attr, int len)
{
    return len >= (int)ATTRIBUTE_HEADER && attr->nla_len >= ATTRIBUTE_HEADER &&
           attr->nla_len <= len;
}

struct nlattr *mnl_attr_next(const struct nlattr *attr)
{
    return (void *)((char *)attr + aligned(attr->nla_len));
}

int mnl_attr_type_valid(const struct nlattr *attr, uint16_t maxtype)
{
    return mnl_attr_get_type(attr) > maxtype ? refuse(EOPNOTSUPP) : 1;
}

int mnl_attr_validate(const struct nlattr *attr, enum mnl_attr_data_type type)
{
    static const size_t widths[MNL_TYPE_MAX] = {[MNL_TYPE_U8] = 1,
                                                [MNL_TYPE_U16] = 2,
                                                [MNL_TYPE_U32] = 4,
                                                [MNL_TYPE_U64] = 8,
                                                [MNL_TYPE_MSECS] = 8};
    size_t size = mnl_attr_get_payload_len(attr);
    switch (type) {
    case MNL_TYPE_FLAG:
        return size == 0 ? 0 : refuse(ERANGE);
    case MNL_TYPE_STRING:
        return size > 0 ? 0 : refuse(ERANGE);
    case MNL_TYPE_NUL_STRING:
        return size > 0 && mnl_attr_get_str(attr)[size - 1] == 0 ? 0 : refuse(EINVAL);
    case MNL_TYPE_NESTED:
        return size == 0 || size >= ATTRIBUTE_HEADER ? 0 : refuse(ERANGE);
    default:
        return type < MNL_TYPE_MAX && (widths[type] == 0 || widths[type] == size) ? 0
                                                                                  : refuse(ERANGE);
    }
}

static int parse(const struct nlattr *attr, const char *end, mnl_attr_cb_t cb, void *data)
{
    int result = MNL_CB_OK;
    for (; result > MNL_CB_STOP && mnl_attr_ok(attr, (int)(end - (const char *)attr));
         attr = mnl_attr_next(attr))
        result = cb(attr, data);
    return result;
}

int mnl_attr_parse(const struct nlmsghdr *nlh, unsigned int offset, mnl_attr_cb_t cb, void *data)
{
    return parse(mnl_nlmsg_get_payload_offset(nlh, offset), mnl_nlmsg_get_payload_tail(nlh), cb,
                 data);
}

int mnl_attr_parse_nested(const struct nlattr *attr, mnl_attr_cb_t cb, void *data)
{
    return parse(mnl_attr_get_payload(attr), (const char *)attr + attr->nla_len, cb, data);
}

void mnl_attr_put(struct nlmsghdr *nlh, uint16_t type, size_t len, const void *data)
{
    struct nlattr *attr = mnl_nlmsg_put_extra_header(nlh, ATTRIBUTE_HEADER + len);
    *attr = (struct nlattr){.nla_len = (uint16_t)(ATTRIBUTE_HEADER + len), .nla_type = type};
    memcpy(mnl_attr_get_payload(attr), data, len);
}

void mnl_attr_put_strz(struct nlmsghdr *nlh, uint16_t type, const char *data)
{
    mnl_attr_put(nlh, type, strlen(data) + 1, data);
}

bool mnl_attr_put_strz_check(struct nlmsghdr *nlh, size_t buflen, uint16_t type, const char *data)
{
    bool fits = nlh->nlmsg_len + ATTRIBUTE_HEADER + aligned(strlen(data) + 1) <= buflen;
    if (fits)
        mnl_attr_put_strz(nlh, type, data);
    return fits;
}

/* A payload is aligned to four bytes only. */
#define NUMBER_ATTRIBUTE(bits)                                                                     \
    uint##bits##_t mnl_attr_get_u##bits(const struct nlattr *attr)                                 \
    {                                                                                              \
        uint##bits##_t number;                                                                     \
        memcpy(&number, mnl_attr_get_payload(attr), sizeof number);                                \
        return number;                                                                             \
    }                                                                                              \
    void mnl_attr_put_u##bits(struct nlmsghdr *nlh, uint16_t type, uint##bits##_t data)            \
    {                                                                                              \
        mnl_attr_put(nlh, type, sizeof data, &data);                                               \
    }

NUMBER_ATTRIBUTE(8)
NUMBER_ATTRIBUTE(16)
NUMBER_ATTRIBUTE(32)
NUMBER_ATTRIBUTE(64)
