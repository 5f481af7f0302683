// A transport that shows Go each datagram after Fast DDS has handled it. Fast
// DDS does not say which reader acknowledged what; the datagrams do.
#ifndef HRI_BRIDGE_SHIM_TAP_HPP
#define HRI_BRIDGE_SHIM_TAP_HPP

#include "convert.hpp"

namespace hri {

struct TapDescriptor final : rtps::ChainingTransportDescriptor {
  TapDescriptor(std::shared_ptr<rtps::TransportDescriptorInterface> below, uintptr_t participant)
      : ChainingTransportDescriptor(std::move(below)), owner(participant) {}
  rtps::TransportInterface *create_transport() const override;

  uintptr_t owner;
};

class Tap final : public rtps::ChainingTransport {
 public:
  explicit Tap(const TapDescriptor &descriptor) : ChainingTransport(descriptor), descriptor_(descriptor) {}

  rtps::TransportDescriptorInterface *get_configuration() override { return &descriptor_; }

  bool send(rtps::SenderResource *below,
            HRI_SPELLING(const rtps::octet *, const std::vector<rtps::NetworkBuffer> &) data, uint32_t size,
            rtps::LocatorsIterator *first, rtps::LocatorsIterator *last,
            const std::chrono::steady_clock::time_point &timeout) override {
    return below->send(data, size, first, last, timeout);
  }

  void receive(rtps::TransportReceiverInterface *next, const rtps::octet *data, uint32_t size,
               const rtps::Locator_t &local, const rtps::Locator_t &remote) override {
    // Bytes 6 and 7 name the vendor. Cyclone's datagrams lie in a socket's buffer, which is ours to change.
    if (size > 8 && data[6] == 0x01 && data[7] == 0x10) hriBeforeCycloneDatagram(const_cast<uint8_t *>(data), size);
    next->OnDataReceived(data, size, local, remote);
    hriOnDatagram(descriptor_.owner, const_cast<uint8_t *>(data), size);
  }

 private:
  TapDescriptor descriptor_;
};

inline rtps::TransportInterface *TapDescriptor::create_transport() const { return new Tap(*this); }

}  // namespace hri

#endif
